// Fails if the compiler mishandles an aggregate or a lambda that is made within a co_await
// expression. GCC 12 copies one bit by bit, and then destroys an object that it never constructed.
#include <coroutine>
#include <exception>
#include <set>
#include <utility>

namespace {

std::set<const void*> alive;
int mistakes = 0;

struct Tracked {
  Tracked() { alive.insert(this); }
  Tracked(const Tracked& original) : Tracked{} { mistakes += alive.contains(&original) ? 0 : 1; }
  Tracked& operator=(const Tracked&) = delete;
  ~Tracked() { mistakes += alive.erase(this) == 1 ? 0 : 1; }
};

struct Request {
  Tracked url;
};

struct Task {
  struct promise_type {  // NOLINT(readability-identifier-naming): the language's name for it
    static Task get_return_object() { return {}; }
    static std::suspend_never initial_suspend() { return {}; }
    static std::suspend_never final_suspend() noexcept { return {}; }
    static void return_void() {}
    static void unhandled_exception() { std::terminate(); }
  };
};

template <class T>
std::suspend_never ask(T request) {
  const T kept{std::move(request)};
  return {};
}

Task poll() {
  const Tracked url;
  co_await ask(Request{url});
  co_await ask([url] {});
}

}  // namespace

int main() {
  poll();
  return mistakes == 0 && alive.empty() ? 0 : 1;
}
