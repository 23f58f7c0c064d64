fn main() -> std::process::ExitCode {
    probe::worker_hook();
    probe::command_line()
}
