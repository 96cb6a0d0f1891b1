// Included first, this takes the ordering out of the protocol's stores. x86 would not show it, and
// ThreadSanitizer must.
#pragma once

#include <atomic>
#include <barrier>
#include <thread>

#define memory_order_release memory_order_relaxed
