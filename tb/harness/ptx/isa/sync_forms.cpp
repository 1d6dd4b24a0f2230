#include "tb/harness/ptx/isa/sync_forms.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>
#include <tuple>
#include <vector>

#include "tb/harness/ptx/isa/decoder.h"

namespace cbar {
namespace {

// A statement starts with one of `names`. Each word of the rest is a choice of modifiers, optional if in brackets.
// As in ptxas they may come in any order, except that a copy's destination precedes its source.
struct Form {
  std::string_view names;
  std::string_view choices;
  std::string_view more_choices = {};
};

constexpr std::string_view kArrivals =
    "mbarrier.arrive mbarrier.arrive_drop mbarrier.arrive.expect_tx mbarrier.arrive_drop.expect_tx";
constexpr std::string_view kWaits =
    "mbarrier.test_wait mbarrier.try_wait mbarrier.test_wait.parity mbarrier.try_wait.parity";
constexpr std::string_view kOwn = "[shared|shared::cta] b64";
constexpr std::string_view kOwnOrPeer = "[shared|shared::cta|shared::cluster] b64";
constexpr std::string_view kToPeer = "shared::cluster shared::cta mbarrier::complete_tx::bytes";
constexpr std::string_view kToGlobal = "global shared::cta bulk_group [L2::cache_hint]";
constexpr std::string_view kRemoteReduction = "relaxed cluster [shared::cluster] mbarrier::complete_tx::bytes";

constexpr auto kForms = std::to_array<Form>({
    {"bar bar.cta", "sync"},
    {"bar.arrive bar.cta.arrive", ""},
    {"bar.red bar.cta.red", "popc u32"},
    {"bar.red bar.cta.red", "and|or pred"},
    {"bar.warp", "sync"},
    {"barrier barrier.cta", "sync [aligned]"},
    {"barrier.arrive barrier.cta.arrive", "[aligned]"},
    {"barrier.red barrier.cta.red", "popc [aligned] u32"},
    {"barrier.red barrier.cta.red", "and|or [aligned] pred"},
    {"barrier.cluster.arrive", "[release|relaxed] [aligned]"},
    {"barrier.cluster.wait", "[acquire] [aligned]"},

    {"shfl", "sync up|down|bfly|idx b32"},
    {"vote", "sync all|any|uni pred"},
    {"vote", "sync ballot b32"},
    {"match", "any|all sync b32|b64"},
    {"redux", "sync add|min|max u32|s32"},
    {"redux", "sync and|or|xor b32"},
    {"elect", "sync"},

    {"mbarrier.init mbarrier.inval", kOwn},
    {"mbarrier.expect_tx mbarrier.complete_tx", kOwnOrPeer},
    {"mbarrier.expect_tx mbarrier.complete_tx", "relaxed cta|cluster", kOwnOrPeer},
    {kArrivals, kOwnOrPeer},
    {kArrivals, "release|relaxed cta|cluster", kOwnOrPeer},
    {"mbarrier.arrive mbarrier.arrive_drop", "noComplete", kOwn},
    {"mbarrier.arrive mbarrier.arrive_drop", "noComplete release cta", kOwn},
    {kWaits, kOwn},
    {kWaits, "acquire|relaxed cta|cluster", kOwn},
    {"mbarrier.pending_count", "b64"},

    {"fence", "[sc|acq_rel|acquire|release] cta|cluster|gpu|sys"},
    {"fence", "acquire sync_restrict::shared::cluster cluster"},
    {"fence", "release sync_restrict::shared::cta cluster"},
    {"fence", "mbarrier_init release cluster"},
    {"fence.proxy membar.proxy", "alias"},
    {"fence.proxy", "async [global|shared::cta|shared::cluster]"},
    {"fence.proxy", "tensormap::generic release|acquire cta|cluster|gpu|sys"},
    {"fence.proxy", "async::generic acquire sync_restrict::shared::cluster cluster"},
    {"fence.proxy", "async::generic release sync_restrict::shared::cta cluster"},
    {"membar", "cta|gl|sys"},

    {"cp.async", "ca|cg shared|shared::cta global [L2::cache_hint] [L2::64B|L2::128B|L2::256B]"},
    {"cp.async.commit_group cp.async.wait_group cp.async.wait_all cp.async.bulk.commit_group", ""},
    {"cp.async.bulk.wait_group", "[read]"},
    {"cp.async.mbarrier.arrive", "[noinc]", kOwn},
    {"cp.async.bulk", "shared::cta global mbarrier::complete_tx::bytes [L2::cache_hint]"},
    {"cp.async.bulk", "shared::cluster global mbarrier::complete_tx::bytes [multicast::cluster] [L2::cache_hint]"},
    {"cp.async.bulk", kToPeer},
    {"cp.async.bulk", kToGlobal},
    {"cp.async.bulk.prefetch", "L2 global [L2::cache_hint]"},
    {"cp.reduce.async.bulk", kToPeer, "add u32|s32|u64"},
    {"cp.reduce.async.bulk", kToPeer, "min|max u32|s32"},
    {"cp.reduce.async.bulk", kToPeer, "inc|dec u32"},
    {"cp.reduce.async.bulk", kToPeer, "and|or|xor b32"},
    {"cp.reduce.async.bulk", kToGlobal, "add u32|s32|u64|f32|f64"},
    {"cp.reduce.async.bulk", kToGlobal, "add noftz f16|bf16"},
    {"cp.reduce.async.bulk", kToGlobal, "min|max u32|s32|u64|s64|f16|bf16"},
    {"cp.reduce.async.bulk", kToGlobal, "inc|dec u32"},
    {"cp.reduce.async.bulk", kToGlobal, "and|or|xor b32|b64"},
    {"st.async", "[weak|cluster] [shared::cluster] mbarrier::complete_tx::bytes",
     "[v2|v4] b32|b64|u32|u64|s32|s64|f32|f64"},
    {"red.async", kRemoteReduction, "add u32|s32|u64|s64"},
    {"red.async", kRemoteReduction, "min|max u32|s32"},
    {"red.async", kRemoteReduction, "inc|dec u32"},
    {"red.async", kRemoteReduction, "and|or|xor b32"},

    {"setmaxnreg.inc setmaxnreg.dec", "sync aligned u32|s32"},
    {"nanosleep", "u32"},
    {"griddepcontrol.wait griddepcontrol.launch_dependents", ""},
    {"mapa getctarank", "[shared::cluster] u32|u64"},
});

using Words = std::vector<std::string_view>;

Words split(std::string_view text, char separator) {
  Words words;
  while (!text.empty()) {
    words.push_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(text.size(), words.back().size() + 1));
  }
  return words;
}

bool has(const Words& words, std::string_view word) { return std::ranges::find(words, word) != words.end(); }

struct Choice {
  Words modifiers;
  bool optional = false;

  std::string spelling() const {
    std::string text;
    for (const std::string_view modifier : modifiers) text += fmt::format("{}.{}", text.empty() ? "" : "|", modifier);
    return optional ? "{" + text + "}" : modifiers.size() > 1 ? "(" + text + ")" : text;
  }
};

// A form with one name, taken apart.
struct Syntax {
  std::string_view name;
  Words name_parts;
  std::vector<Choice> choices;
};

const std::vector<Syntax>& all_syntax() {
  static const std::vector<Syntax> kAll = [] {
    std::vector<Syntax> all;
    for (const Form& form : kForms) {
      std::vector<Choice> choices;
      for (const std::string_view text : {form.choices, form.more_choices}) {
        for (const std::string_view word : split(text, ' ')) {
          const bool optional = word.starts_with('[');
          choices.push_back({split(optional ? word.substr(1, word.size() - 2) : word, '|'), optional});
        }
      }
      for (const std::string_view name : split(form.names, ' ')) all.push_back({name, split(name, '.'), choices});
    }
    return all;
  }();
  return kAll;
}

bool has_name(const PtxStatement& statement, const Words& name) {
  return name.front() == statement.mnemonic && name.size() <= statement.modifiers.size() + 1 &&
         std::equal(name.begin() + 1, name.end(), statement.modifiers.begin());
}

std::vector<std::string> differences(const PtxStatement& statement, const Syntax& syntax) {
  std::vector<std::string> found;
  std::vector<bool> made(syntax.choices.size());
  std::size_t next_space = 0;
  for (const std::string_view modifier : std::span(statement.modifiers).subspan(syntax.name_parts.size() - 1)) {
    const bool is_space = modifier == "global" || modifier.starts_with("shared");
    std::size_t i = is_space ? next_space : 0;
    while (i < made.size() && (made[i] || !has(syntax.choices[i].modifiers, modifier))) ++i;
    if (i == made.size()) {
      found.push_back(fmt::format(".{} does not belong", printable_ptx(modifier)));
      continue;
    }
    made[i] = true;
    if (is_space) next_space = i;
  }
  for (std::size_t i = 0; i < made.size(); ++i) {
    if (!made[i] && !syntax.choices[i].optional) found.push_back(syntax.choices[i].spelling() + " is missing");
  }
  return found;
}

std::optional<std::string> sink_error(const PtxStatement& statement) {
  if (statement.operands.empty() || statement.operands.front().name != "_") return std::nullopt;
  const Words& modifiers = statement.modifiers;
  const bool may_drop = has(modifiers, "arrive") || has(modifiers, "arrive_drop") || statement.mnemonic == "elect" ||
                        (statement.mnemonic == "match" && has(modifiers, "all"));
  return may_drop ? std::nullopt : std::optional<std::string>("its result needs a register, not _");
}

}  // namespace

// Tensor copies are checked where they are decoded.
bool is_synchronizing(const PtxStatement& statement) {
  if (position_in("st red", statement.mnemonic)) return has(statement.modifiers, "async");
  const auto is_its = [&](const Syntax& syntax) { return syntax.name_parts.front() == statement.mnemonic; };
  return std::ranges::any_of(all_syntax(), is_its) && !has(statement.modifiers, "tensor");
}

std::optional<std::string> form_error(const PtxStatement& statement) {
  const Syntax* nearest = nullptr;
  std::vector<std::string> fewest;
  for (const Syntax& syntax : all_syntax()) {
    if (!has_name(statement, syntax.name_parts)) continue;
    std::vector<std::string> found = differences(statement, syntax);
    if (found.empty()) return sink_error(statement);
    if (nearest == nullptr ||
        std::tuple(nearest->name.size(), found.size()) < std::tuple(syntax.name.size(), fewest.size())) {
      nearest = &syntax;
      fewest = std::move(found);
    }
  }
  if (nearest == nullptr) return "the instruction is unknown or not supported";
  std::string form(nearest->name);
  for (const Choice& choice : nearest->choices) form += choice.spelling();
  return fmt::format("{}; the nearest form is {}", fewest.front(), form);
}

}  // namespace cbar
