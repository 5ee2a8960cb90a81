fn main() -> color_eyre::Result<std::process::ExitCode> {
    // Expected failures get one plain message from `run`. This is for the unexpected ones.
    color_eyre::config::HookBuilder::default()
        .display_env_section(false)
        .panic_section("This is a bug in fivekeep. Any run that it cut short can be resumed.")
        .install()?;
    Ok(fivekeep::run()?)
}
