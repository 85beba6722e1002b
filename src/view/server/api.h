#pragma once

#include <map>
#include <optional>
#include <string>

#include "view/viewer.h"

namespace warpglass::view {

using Query = std::map<std::string, std::string, std::less<>>;

struct Answer {
  const char* type;
  Bytes body;
};

// Answers what the page asks (viewer/src/data/server.ts). No request names a file. Gives nothing
// for an unknown `name`, and throws Error for a bad query.
std::optional<Answer> answer(view::Viewer& viewer, std::string_view name, const Query& query);

}  // namespace warpglass::view
