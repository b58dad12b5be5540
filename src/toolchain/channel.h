// The connection to regraft, for both plugins. A message is "TAG LENGTH\n" and that many bytes, and
// each of the plugin's is answered by one of regraft's.

namespace {

// Ends the compiler without a word, and leaves no output.
[[noreturn]] void give_up();

class channel {
public:
  bool open() {
    const char *path = getenv("REGRAFT_SOCKET");
    if (!path)
      return false;
    sockaddr_un address = {};
    address.sun_family = AF_UNIX;
    strncpy(address.sun_path, path, sizeof address.sun_path - 1);
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    if (fd < 0 || connect(fd, reinterpret_cast<sockaddr *>(&address), sizeof address))
      give_up(); // regraft has failed on an earlier source.
    in = fdopen(fd, "r");
    out = fdopen(dup(fd), "w");
    return in && out;
  }

  // regraft ends the compilation by closing the connection, and reports the cause itself.
  std::string ask(const char *tag, const std::string &text) {
    fprintf(out, "%s %zu\n", tag, text.size());
    fwrite(text.data(), 1, text.size(), out);
    size_t length;
    if (fflush(out) || fscanf(in, "ok %zu", &length) != 1 || fgetc(in) != '\n')
      give_up();
    std::string reply(length, '\0');
    if (fread(&reply[0], 1, length, in) != length)
      give_up();
    return reply;
  }

private:
  FILE *in, *out;
};

// Why a script cannot be applied, and the place in regraft's text that it gave for the step.
struct refusal {
  long place;
  std::string cause;
};

// Words, each followed by a space.
class tokens {
public:
  explicit tokens(std::string text) : text(std::move(text)) {}

  bool done() const { return at >= text.size(); }

  std::string word() {
    size_t start = std::min(at, text.size()), end = std::min(text.find(' ', start), text.size());
    at = end + 1;
    return text.substr(start, end - start);
  }

  int64_t number() { return strtoll(word().c_str(), nullptr, 10); }

  // Any bytes, after their number.
  std::string bytes() {
    size_t length = number(), start = std::min(at, text.size());
    at = start + length + 1;
    return text.substr(start, length);
  }

private:
  std::string text;
  size_t at = 0;
};

} // namespace
