#pragma once

#include "base/process.h"
#include "format/settings.h"

// How a recording reaches into Python, and how Python's module asks for one.
namespace warpglass::record {

// Makes each Python that the command starts run python/warpglass/_guest before its script. That
// keeps autotuners from being swayed, and gives the timeline its stacks if they are wanted.
void add_python_guest(const format::Settings& settings, Command& command);

// The "program" is the process that started us, which records a part of itself. It gets the
// profile's folder and the settings on stdout, each ended by a zero byte, and sends a byte when it
// has stopped.
void run_in_caller(const format::Settings& settings);
// Where the finished profile is, in the same way.
void tell_caller(const std::string& text);

}  // namespace warpglass::record
