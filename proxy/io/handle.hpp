#pragma once

#include <uv.h>

#include <memory>

namespace srt {

// libuv uses a handle until its close callback runs, so the memory outlives the owner by one turn of the loop.
struct CloseHandle {
  template <class T>
  void operator()(T* handle) const noexcept {
    uv_close(reinterpret_cast<uv_handle_t*>(handle), [](uv_handle_t* closed) { delete reinterpret_cast<T*>(closed); });
  }
};

template <class T>
using Handle = std::unique_ptr<T, CloseHandle>;

// Calls `init(loop, handle, arguments...)`. Null if that fails.
template <class T, class... Parameters>
[[nodiscard]] Handle<T> make_handle(int (*init)(uv_loop_t*, T*, Parameters...), uv_loop_t* loop, void* owner,
                                    std::type_identity_t<Parameters>... arguments) {
  auto handle = std::make_unique<T>();
  if (init(loop, handle.get(), arguments...) != 0) return nullptr;
  handle->data = owner;
  return Handle<T>(handle.release());
}

template <class Owner>
[[nodiscard]] Owner& owner_of(const auto* handle) {
  return *static_cast<Owner*>(handle->data);
}

}  // namespace srt
