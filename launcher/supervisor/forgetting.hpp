#pragma once

#include "launcher/supervisor/launch.hpp"

// Init and the broker are forks of the launcher, and must not keep its secrets. They can be in four places. Freed
// blocks are always wiped (see wiped_heap.cpp), and these two functions see to the stack, the live objects and the
// environment block.
namespace srt::launcher {

// Call it when all that has handled a secret has returned, and only the Launch is left of it.
void wipe_unused_stack();

// Leaves of `launch` what init and the command need. The process has no variables afterwards.
void forget_secrets(Launch& launch);

}  // namespace srt::launcher
