#include "collect/timeline/companion_group.h"

#include <dlfcn.h>

#include <algorithm>

#include "base/error.h"

namespace warpglass::collect::timeline {

CompanionGroup::CompanionGroup(const format::Settings& settings, Recording& recording)
    : recording_(recording) {
  for (std::unique_ptr<Companion>& companion : make_companions(settings, *this)) {
    Member& member = members_.emplace_back();
    member.wants_launches = companion->wants_launches();
    member.companion = std::move(companion);
  }
  if (!settings.timeline.cpu) return;
  note_host_stack_ =
      reinterpret_cast<void (*)(uint32_t)>(dlsym(RTLD_DEFAULT, "warpglass_note_launch"));
}

template <typename Message>
void CompanionGroup::tell(Member& member, const Message& message) {
  try {
    if (!member.has_failed) message(*member.companion);
  } catch (const std::exception& error) {
    if (member.has_failed.exchange(true)) return;
    const std::string subject(member.companion->subject());
    tell_user(fmt::format("{} cannot be recorded: {}", subject, error.what()));
    write({format::Loss::Kind::kPartUnavailable, subject, error.what()});
  }
}

void CompanionGroup::tell_each(const std::function<void(Companion&)>& message) {
  const std::lock_guard lock(mutex_);
  for (Member& member : members_) tell(member, message);
}

bool CompanionGroup::wants_launches() const {
  return note_host_stack_ != nullptr || std::ranges::any_of(members_, &Member::wants_launches);
}

void CompanionGroup::on_launch(format::timeline::Correlation correlation) {
  if (note_host_stack_ != nullptr) note_host_stack_(correlation);
  for (Member& member : members_) {
    if (member.wants_launches) tell(member, [&](Companion& each) { each.on_launch(correlation); });
  }
}

}  // namespace warpglass::collect::timeline
