// A quick, repeatable sample of what the fuzzer does.
#include <gtest/gtest.h>

#include "verif/harness/ptx/exercise.h"
#include "verif/harness/ptx/mutate.h"

namespace cbar {
namespace {

TEST(Property, RandomKernelsAreAccepted) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    const std::string text = random_ptx(random);
    ASSERT_TRUE(exercise_ptx(text)) << text;
  }
}

TEST(Property, DamagedKernelsRunOrAreRefused) {
  constexpr unsigned kSeeds = 2000;
  unsigned accepted = 0;
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    std::mt19937 random(seed);
    const std::string text = mutate_ptx(random_ptx(random), random);
    ASSERT_NO_THROW(accepted += exercise_ptx(text)) << text;
  }
  EXPECT_GT(accepted, kSeeds / 20);
  EXPECT_LT(accepted, kSeeds);
}

}  // namespace
}  // namespace cbar
