// The plot of a sweep: two panels side by side, and a legend below them.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <span>

#include "tb/apps/diagnosis/wording.h"
#include "tb/apps/report/sweep_report.h"
#include "tb/env/files/input_error.h"

namespace cbar {
namespace {

// In pixels.
constexpr double kPanel = 480;
constexpr double kLeft = 95;
constexpr double kWidth = 350;
constexpr double kTop = 60;
constexpr double kHeight = 240;
constexpr double kLegend = kTop + kHeight + 62;
constexpr double kLine = 18;
constexpr double kLetter = 7;

constexpr std::array kColours = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"};
constexpr std::array kDashes = {"none", "6 3", "2 3"};

std::string text_at(double x, double y, std::string_view anchor, std::string_view words) {
  std::string escaped;
  for (const char letter : printable(words, 80)) {
    escaped += letter == '<' ? "&lt;" : letter == '>' ? "&gt;" : letter == '&' ? "&amp;" : std::string(1, letter);
  }
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\">{}</text>\n", x, y, anchor, escaped);
}

std::string curve(std::size_t number, std::string_view path) {
  return fmt::format("<path d=\"{}\" fill=\"none\" stroke=\"{}\" stroke-dasharray=\"{}\" stroke-width=\"1.5\"/>\n",
                     path, kColours[number % kColours.size()], kDashes[number / kColours.size() % kDashes.size()]);
}

// From 0 to 1: to scale if the values are rising numbers, and otherwise evenly.
std::vector<double> positions(const std::vector<std::string>& values) {
  std::vector<double> places;
  for (const std::string& value : values) {
    std::uint64_t number = 0;
    const char* const end = value.data() + value.size();
    if (std::from_chars(value.data(), end, number).ptr == end) places.push_back(static_cast<double>(number));
  }
  if (places.size() < values.size() || std::ranges::adjacent_find(places, std::greater_equal()) != places.end()) {
    places.clear();
    while (places.size() < values.size()) places.push_back(static_cast<double>(places.size()));
  }
  const double first = places.front();
  const double span = places.back() - first;
  for (double& place : places) place = span == 0 ? 0.5 : (place - first) / span;
  return places;
}

// 1, 2 or 5 times a power of ten, of which five reach `most`.
Cycle tick_for(Cycle most) {
  for (Cycle power = 1;; power *= 10) {
    for (const Cycle factor : {1, 2, 5}) {
      if (factor * power >= (most + 4) / 5) return factor * power;
    }
  }
}

std::string panel(const SweepReport& report, double left, std::string_view title, Cycle SweepFigures::*figure) {
  const SweepAxis& axis = report.axes.front();
  Cycle most = 1;
  for (const SweepPoint& point : report.points) most = std::max(most, point.succeeded() ? point.figures.*figure : 0);
  const Cycle tick = tick_for(most);
  const Cycle top = (most + tick - 1) / tick * tick;
  const auto y_of = [&](Cycle value) {
    return kTop + kHeight * (1 - static_cast<double>(value) / static_cast<double>(top));
  };

  std::string svg = text_at(left + kWidth / 2, kTop - 14, "middle", title) +
                    text_at(left + kWidth / 2, kTop + kHeight + 38, "middle", axis.name);
  for (Cycle value = 0; value <= top; value += tick) {
    svg += fmt::format("<path d=\"M{} {:.1f}h{}\" stroke=\"#ddd\"/>\n", left, y_of(value), kWidth);
    svg += text_at(left - 8, y_of(value) + 4, "end", with_commas(value));
  }
  const std::vector<double> places = positions(axis.values);
  double free = 0;  // Labels that would overlap are left out.
  for (std::size_t i = 0; i < places.size(); ++i) {
    const double x = left + kWidth * places[i];
    const double half = kLetter * static_cast<double>(axis.values[i].size() + 1) / 2;
    if (i > 0 && x - half < free) continue;
    svg += text_at(x, kTop + kHeight + kLine, "middle", axis.values[i]);
    free = x + half;
  }
  for (std::size_t number = 0; number * places.size() < report.points.size(); ++number) {
    std::string path;
    char pen = 'M';  // A point that failed leaves a gap.
    for (const SweepPoint& point : std::span(report.points).subspan(number * places.size(), places.size())) {
      if (point.succeeded()) {
        const double x = left + kWidth * places[point.choices.front()];
        const double y = y_of(point.figures.*figure);
        path += fmt::format("{}{:.1f} {:.1f}", pen, x, y);
        svg += fmt::format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"3\" fill=\"{}\"/>\n", x, y,
                           kColours[number % kColours.size()]);
      }
      pen = point.succeeded() ? 'L' : 'M';
    }
    svg += curve(number, path);
  }
  return svg;
}

}  // namespace

std::string sweep_as_svg(const SweepReport& report) {
  const std::size_t along = report.axes.front().values.size();
  const std::size_t curves = report.axes.size() > 1 ? report.points.size() / along : 0;
  std::string svg = fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{}\" height=\"{}\" font-family=\"sans-serif\" "
      "font-size=\"12\">\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n",
      2 * kPanel, kLegend + kLine * static_cast<double>(curves));
  svg += text_at(kPanel, kLine, "middle", report.title);
  svg += panel(report, kLeft, "Cycles", &SweepFigures::cycles);
  svg += panel(report, kPanel + kLeft, "Cycles lost at barriers, summed over warps", &SweepFigures::lost);
  for (std::size_t number = 0; number < curves; ++number) {
    const double y = kLegend + kLine * static_cast<double>(number);
    svg += curve(number, fmt::format("M{} {}h30", kLeft, y - 4));
    svg += text_at(kLeft + 38, y, "start", report.describe(report.points[number * along], 1));
  }
  return svg + "</svg>\n";
}

}  // namespace cbar
