mod bot;

fn main() -> std::process::ExitCode {
    elevators::run(|| Box::new(bot::MyBot::default()))
}
