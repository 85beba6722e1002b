#pragma once

#include <optional>
#include <string>

#include "view/server/server.h"

// How the user gets to the server.
namespace warpglass::view {

// The address, and the ssh command that brings it to another machine.
std::string directions(const Server& server);

// Uses $BROWSER; or else xdg-open, if there is a display and this is no ssh login.
void open_browser_if_any(Server& server);

}  // namespace warpglass::view
