// The felsen command.
#include "tools/command/command.h"
#include "tools/command/terminal.h"

int main(int argc, char** argv) {
  return felsen::command::run(argc, argv, {}, [](int /*status*/, const std::string& message) {
    felsen::command::say("error", message);
  });
}
