// The fields of each port type by name, so that comparisons, traces and waves are written once for all of them.
#pragma once

#include <tuple>
#include <type_traits>

#include "sc_models/ports/engine.h"

namespace cbar {

template <class Record, class Value>
struct PortField {
  const char* name;
  Value Record::*member;
};

template <class Record, class Value>
PortField(const char*, Value Record::*) -> PortField<Record, Value>;

template <class Record>
inline constexpr std::tuple<> kFields{};

template <>
inline constexpr std::tuple kFields<Operation> = {PortField{"opcode", &Operation::opcode},
                                                  PortField{"slot", &Operation::slot},
                                                  PortField{"warp", &Operation::warp},
                                                  PortField{"id", &Operation::id},
                                                  PortField{"rank", &Operation::rank},
                                                  PortField{"aligned", &Operation::aligned},
                                                  PortField{"has_count", &Operation::has_count},
                                                  PortField{"no_complete", &Operation::no_complete},
                                                  PortField{"parity", &Operation::parity},
                                                  PortField{"tag", &Operation::tag},
                                                  PortField{"count", &Operation::count},
                                                  PortField{"value", &Operation::value},
                                                  PortField{"address", &Operation::address},
                                                  PortField{"lanes", &Operation::lanes},
                                                  PortField{"mask", &Operation::mask}};

template <>
inline constexpr std::tuple kFields<Wake> = {PortField{"warps", &Wake::warps}, PortField{"lanes", &Wake::lanes},
                                             PortField{"result", &Wake::result}};

template <>
inline constexpr std::tuple kFields<BlockPlace> = {
    PortField{"cluster", &BlockPlace::cluster}, PortField{"rank", &BlockPlace::rank},
    PortField{"cluster_size", &BlockPlace::cluster_size}, PortField{"group_size", &BlockPlace::group_size},
    PortField{"warps", &BlockPlace::warps}};

template <>
inline constexpr std::tuple kFields<Command> = {PortField{"kind", &Command::kind},   PortField{"slot", &Command::slot},
                                                PortField{"place", &Command::place}, PortField{"part", &Command::part},
                                                PortField{"warp", &Command::warp},   PortField{"item", &Command::item},
                                                PortField{"data", &Command::data}};

template <>
inline constexpr std::tuple kFields<SlotEvent> = {
    PortField{"kind", &SlotEvent::kind}, PortField{"slot", &SlotEvent::slot}, PortField{"data", &SlotEvent::data}};

template <>
inline constexpr std::tuple kFields<Fault> = {PortField{"kind", &Fault::kind},     PortField{"slot", &Fault::slot},
                                              PortField{"origin", &Fault::origin}, PortField{"warp", &Fault::warp},
                                              PortField{"tag", &Fault::tag},       PortField{"lanes", &Fault::lanes}};

template <>
inline constexpr std::tuple kFields<WordRequest> = {
    PortField{"write", &WordRequest::write}, PortField{"slot", &WordRequest::slot},
    PortField{"address", &WordRequest::address}, PortField{"data", &WordRequest::data}};

template <>
inline constexpr std::tuple kFields<Commit> = {PortField{"step", &Commit::step}, PortField{"slot", &Commit::slot},
                                               PortField{"origin", &Commit::origin},
                                               PortField{"dropped", &Commit::dropped}};

template <>
inline constexpr std::tuple kFields<Errand> = {
    PortField{"opcode", &Errand::opcode}, PortField{"warp", &Errand::warp},   PortField{"tag", &Errand::tag},
    PortField{"count", &Errand::count},   PortField{"value", &Errand::value}, PortField{"address", &Errand::address},
    PortField{"lanes", &Errand::lanes}};

template <>
inline constexpr std::tuple kFields<UpMessage> = {PortField{"kind", &UpMessage::kind},
                                                  PortField{"cluster", &UpMessage::cluster},
                                                  PortField{"rank", &UpMessage::rank},
                                                  PortField{"arrived", &UpMessage::arrived},
                                                  PortField{"group_arrived", &UpMessage::group_arrived},
                                                  PortField{"exited", &UpMessage::exited},
                                                  PortField{"phase", &UpMessage::phase},
                                                  PortField{"slot", &UpMessage::slot},
                                                  PortField{"cluster_size", &UpMessage::cluster_size},
                                                  PortField{"group_size", &UpMessage::group_size},
                                                  PortField{"target", &UpMessage::target},
                                                  PortField{"errand", &UpMessage::errand}};

template <>
inline constexpr std::tuple kFields<DownMessage> = {
    PortField{"kind", &DownMessage::kind},     PortField{"slots", &DownMessage::slots},
    PortField{"opened", &DownMessage::opened}, PortField{"group_ranks", &DownMessage::group_ranks},
    PortField{"origin", &DownMessage::origin}, PortField{"status", &DownMessage::status},
    PortField{"errand", &DownMessage::errand}};

template <>
inline constexpr std::tuple kFields<ApbRequest> = {
    PortField{"enable", &ApbRequest::enable}, PortField{"write", &ApbRequest::write},
    PortField{"strobe", &ApbRequest::strobe}, PortField{"address", &ApbRequest::address},
    PortField{"data", &ApbRequest::data}};

template <>
inline constexpr std::tuple kFields<BusOutputs> = {
    PortField{"ready", &BusOutputs::ready}, PortField{"error", &BusOutputs::error},
    PortField{"interrupt", &BusOutputs::interrupt}, PortField{"data", &BusOutputs::data}};

template <>
inline constexpr std::tuple kFields<NamedState> = {PortField{"target", &NamedState::target},
                                                   PortField{"arrivals", &NamedState::arrivals},
                                                   PortField{"reduction", &NamedState::reduction},
                                                   PortField{"aligned", &NamedState::aligned},
                                                   PortField{"sum", &NamedState::sum},
                                                   PortField{"tag", &NamedState::tag},
                                                   PortField{"seen", &NamedState::seen}};

template <>
inline constexpr std::tuple kFields<GatherState> = {
    PortField{"lanes", &GatherState::lanes},   PortField{"votes", &GatherState::votes},
    PortField{"opcode", &GatherState::opcode}, PortField{"id", &GatherState::id},
    PortField{"target", &GatherState::target}, PortField{"aligned", &GatherState::aligned},
    PortField{"tag", &GatherState::tag}};

template <>
inline constexpr std::tuple kFields<SyncState> = {
    PortField{"mask", &SyncState::mask}, PortField{"lanes", &SyncState::lanes}, PortField{"kind", &SyncState::kind}};

template <>
inline constexpr std::tuple kFields<ParkState> = {
    PortField{"lanes", &ParkState::lanes}, PortField{"address", &ParkState::address},
    PortField{"remaining", &ParkState::remaining}, PortField{"passed", &ParkState::passed}};

template <>
inline constexpr std::tuple kFields<WarpState> = {PortField{"live", &WarpState::live},
                                                  PortField{"named_wait", &WarpState::named_wait},
                                                  PortField{"wait_id", &WarpState::wait_id},
                                                  PortField{"arrived", &WarpState::arrived},
                                                  PortField{"owes_wait", &WarpState::owes_wait},
                                                  PortField{"cluster_wait", &WarpState::cluster_wait},
                                                  PortField{"group_wait", &WarpState::group_wait},
                                                  PortField{"gather", &WarpState::gather},
                                                  PortField{"park", &WarpState::park},
                                                  PortField{"syncs", &WarpState::syncs}};

template <>
inline constexpr std::tuple kFields<BlockState> = {PortField{"rounds", &BlockState::rounds},
                                                   PortField{"named", &BlockState::named},
                                                   PortField{"warps", &BlockState::warps}};

template <>
inline constexpr std::tuple kFields<SlotState> = {
    PortField{"occupied", &SlotState::occupied}, PortField{"frozen", &SlotState::frozen},
    PortField{"place", &SlotState::place}, PortField{"block", &SlotState::block}};

template <>
inline constexpr std::tuple kFields<SmInputs> = {PortField{"sm", &SmInputs::sm},
                                                 PortField{"issue", &SmInputs::issue},
                                                 PortField{"command", &SmInputs::command},
                                                 PortField{"word", &SmInputs::word},
                                                 PortField{"stall_memory", &SmInputs::stall_memory},
                                                 PortField{"stall_up", &SmInputs::stall_up},
                                                 PortField{"stall_down", &SmInputs::stall_down}};

template <>
inline constexpr std::tuple kFields<SmOutputs> = {PortField{"issue_ready", &SmOutputs::issue_ready},
                                                  PortField{"command_ready", &SmOutputs::command_ready},
                                                  PortField{"up_ready", &SmOutputs::up_ready},
                                                  PortField{"down_ready", &SmOutputs::down_ready},
                                                  PortField{"idle", &SmOutputs::idle},
                                                  PortField{"begun", &SmOutputs::begun},
                                                  PortField{"waiting", &SmOutputs::waiting},
                                                  PortField{"alarm", &SmOutputs::alarm},
                                                  PortField{"wake", &SmOutputs::wake},
                                                  PortField{"event", &SmOutputs::event},
                                                  PortField{"fault", &SmOutputs::fault},
                                                  PortField{"commit", &SmOutputs::commit},
                                                  PortField{"memory", &SmOutputs::memory},
                                                  PortField{"up", &SmOutputs::up},
                                                  PortField{"down", &SmOutputs::down}};

template <class Record>
concept PortRecord = std::tuple_size_v<std::remove_cv_t<decltype(kFields<std::remove_cv_t<Record>>)>>
!= 0;

// Calls `visit(name, field, other fields...)` for each field of one record, or of several of one type side by side.
template <class Visit, PortRecord Record, class... Others>
constexpr void for_each_field(Visit&& visit, Record& record, Others&... others) {
  const auto one = [&](const auto& field) { visit(field.name, record.*field.member, others.*field.member...); };
  std::apply([&](const auto&... fields) { (one(fields), ...); }, kFields<std::remove_cv_t<Record>>);
}

}  // namespace cbar
