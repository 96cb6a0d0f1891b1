#include "interpose/shim/narrowing.hpp"

#include <pthread.h>

#include <cstdlib>
#include <cstring>
#include <utility>

#include "interpose/shim/symbols.hpp"

// NOLINTBEGIN(performance-no-int-to-ptr): the words are the application's pointers
namespace collscope::shim {
namespace {

constexpr int count_error = 2;  // MPI_ERR_COUNT in every library

int ask(const char* name, Word comm) {
  int answer = 0;
  reinterpret_cast<int (*)(Word, int*)>(library_function(name))(comm, &answer);
  return answer;
}

// How many elements of an array the library reads on this rank.
int length_of(char kind, const std::array<Word, 10>& words, std::size_t comm_at) {
  const Word comm = words[comm_at];
  const bool is_inter = ask("Comm_test_inter", comm) != 0;
  // The values of MPI_IN_PLACE and MPI_ROOT in Open MPI, and in MPICH's binary interface.
  const bool is_in_place = words[0] == 1 || words[0] == static_cast<Word>(-1);
  const auto root = static_cast<int>(words[comm_at - 1]);
  const bool is_root = is_inter ? root == -4 || root == -3 : root == ask("Comm_rank", comm);
  if ((kind == 's' && is_in_place) || (kind == 'r' && !is_root)) return 0;
  return ask(is_inter && kind != 'l' ? "Comm_remote_size" : "Comm_size", comm);
}

// A nonblocking call may read its arrays until it ends. That is known to have happened when the
// library gives out the same request again.
void keep_until_reused(int* arrays, const void* request) {
  struct Kept {
    std::uint32_t request;
    int* arrays;
    Kept* next;
  };
  static Kept* first = nullptr;
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  std::uint32_t handle = 0;  // All of an int, and enough of a pointer.
  std::memcpy(&handle, request, sizeof handle);
  pthread_mutex_lock(&mutex);
  Kept* kept = first;
  while (kept != nullptr && kept->request != handle) kept = kept->next;
  if (kept != nullptr) {
    std::free(std::exchange(kept->arrays, arrays));
  } else if (auto* added = static_cast<Kept*>(std::malloc(sizeof(Kept)))) {
    *added = {handle, arrays, first};
    first = added;
  }
  pthread_mutex_unlock(&mutex);
}

}  // namespace

int call_narrowed(void* int_form, const char* kinds, bool is_blocking, std::array<Word, 10> words) {
  const std::size_t comm_at = std::strlen(kinds);
  std::array<int, 10> lengths{};
  std::size_t total = 0;
  bool fits = true;
  for (std::size_t i = 0; i < comm_at; ++i) {
    if (kinds[i] == 'c') fits = fits && std::in_range<int>(static_cast<std::int64_t>(words[i]));
    if (kinds[i] == 'c' || kinds[i] == '-' || words[i] == 0) continue;
    lengths[i] = length_of(kinds[i], words, comm_at);
    total += lengths[i];
  }
  int* arrays = total > 0 ? static_cast<int*>(std::malloc(total * sizeof(int))) : nullptr;
  fits = fits && (total == 0 || arrays != nullptr);
  int* next = arrays;
  for (std::size_t i = 0; i < comm_at && fits; ++i) {
    if (lengths[i] == 0) continue;
    const auto* wide = reinterpret_cast<const std::int64_t*>(words[i]);
    words[i] = reinterpret_cast<Word>(next);
    for (int k = 0; k < lengths[i]; ++k) {
      fits = fits && std::in_range<int>(wide[k]);
      *next++ = static_cast<int>(wide[k]);
    }
  }
  int code = count_error;
  if (fits) {
    const auto& [WORDS_10()] = words;
    code = reinterpret_cast<int (*)(WORDS_10(Word))>(int_form)(WORDS_10());
  } else {
    reinterpret_cast<int (*)(Word, int)>(library_function("Comm_call_errhandler"))(words[comm_at],
                                                                                   code);
  }
  if (is_blocking || code != 0 || arrays == nullptr) {
    std::free(arrays);
  } else {
    keep_until_reused(arrays, reinterpret_cast<const void*>(words[comm_at + 1]));
  }
  return code;
}

}  // namespace collscope::shim
// NOLINTEND(performance-no-int-to-ptr)
