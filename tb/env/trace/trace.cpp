#include "tb/env/trace/trace.h"

#include "sc_models/ports/fields.h"

namespace cbar {
namespace {

// The keys of a line are the names of its record's fields, with those of a nested record among them.
template <class Record>
void add_differences(TraceLine& line, const Record& record, const Record& usual) {
  for_each_field(
      [&]<class Field>(const char* field_name, const Field& field, const Field& usual_field) {
        if constexpr (PortRecord<Field>) {
          add_differences(line, field, usual_field);
        } else if (field != usual_field) {
          if (const auto key = from_name<TraceKey>(field_name)) {
            line.fields.emplace_back(*key, static_cast<std::uint64_t>(field));
          }
        }
      },
      record, usual);
}

template <class Record>
void apply_fields(const TraceLine& line, Record& record) {
  for_each_field(
      [&]<class Field>(const char* field_name, Field& field) {
        if constexpr (PortRecord<Field>) {
          apply_fields(line, field);
        } else if (const auto key = from_name<TraceKey>(field_name)) {
          field = line.get(*key, field);
        }
      },
      record);
}

std::uint32_t usual_count(Opcode opcode) { return opcode_info(opcode).operand("count").usual; }

Command usual_command(CommandKind kind, const HardwareSizes& sizes) {
  Command command{.kind = kind};
  if (kind == CommandKind::kLaunch || kind == CommandKind::kLoad) command.place = {.cluster_size = 1, .group_size = 1};
  if (kind == CommandKind::kLaunch) command.data = sizes.all_lanes();
  return command;
}

// Something that the value is not, so that its field is written.
template <class Id>
Id other_than(Id value) {
  return static_cast<Id>(index(value) ^ 1);
}

}  // namespace

std::optional<std::uint64_t> TraceLine::find(TraceKey key) const {
  for (const auto& [given, value] : fields) {
    if (given == key) return value;
  }
  return std::nullopt;
}

TraceLine line_of(const Operation& operation, const HardwareSizes& sizes) {
  const Opcode opcode = operation.opcode;
  const Operation usual{.slot = operation.slot,
                        .warp = other_than(operation.warp),
                        .rank = is_mbarrier(opcode) ? other_than(operation.rank) : Rank{},
                        .has_count = is_named(opcode) && operation.count != 0,
                        .count = usual_count(opcode),
                        .lanes = sizes.all_lanes()};
  TraceLine line{.verb = TraceVerb::kOperation, .kind = static_cast<std::uint8_t>(opcode)};
  add_differences(line, operation, usual);
  return line;
}

TraceLine line_of(const Command& command, const HardwareSizes& sizes) {
  Command usual = usual_command(command.kind, sizes);
  usual.slot = other_than(command.slot);
  TraceLine line{.verb = TraceVerb::kCommand, .kind = static_cast<std::uint8_t>(command.kind)};
  add_differences(line, command, usual);
  return line;
}

Operation operation_of(const TraceLine& line, LaneMask live, Rank own_rank) {
  const auto opcode = static_cast<Opcode>(line.kind);
  Operation operation{.opcode = opcode,
                      .rank = is_mbarrier(opcode) ? own_rank : Rank{},
                      .has_count = is_named(opcode) && line.find(TraceKey::kCount),
                      .count = usual_count(opcode),
                      .lanes = live};
  apply_fields(line, operation);
  return operation;
}

Command command_of(const TraceLine& line, CommandKind kind, const HardwareSizes& sizes) {
  Command command = usual_command(kind, sizes);
  apply_fields(line, command);
  return command;
}

}  // namespace cbar
