//! `fivekeep` with no command: the menu of the first run, and then the console.

use std::io::IsTerminal;

use super::Context;
use crate::cli::args::Globals;
use crate::cli::{login, terminal};
use crate::error::{Error, Exit, Result};
use crate::tui::{
    Mouse, {self},
};

const WELCOME: [&str; 7] = [
    "fivekeep shows who can reach your Fivetran destinations, and helps you harden the account.",
    "",
    "  d  look around a demo account (no key needed)",
    "  l  log in, and keep the key in the system keyring",
    "  o  enter a key for this run only",
    "  q  quit",
    "",
];

impl Context {
    pub async fn console(&mut self) -> Result<Exit> {
        if !terminal::is_interactive() || !std::io::stdout().is_terminal() {
            return self.without_terminal();
        }
        if self.needs_key()? && !self.welcome().await? {
            return Ok(Exit::Done);
        }
        self.session.options.may_create_policy = true;
        let mouse = if self.globals.no_mouse {
            Mouse::Released
        } else {
            Mouse::Captured
        };
        tui::run(self.session.clone(), mouse)
            .await
            .map(|()| Exit::Done)
    }

    fn without_terminal(&mut self) -> Result<Exit> {
        if self.globals.demo_reset {
            terminal::note("The demo account is as it began.");
            return Ok(Exit::Done);
        }
        if self.needs_key()? {
            return Err(self.no_key());
        }
        Err(Error::input("the console needs a terminal")
            .hint("`fivekeep --help` lists the commands for scripts."))
    }

    /// The first run. False if the person would rather leave.
    async fn welcome(&mut self) -> Result<bool> {
        for line in WELCOME {
            terminal::note(line);
        }
        loop {
            let choice = terminal::ask("Choose [d]: ")?.to_lowercase();
            let outcome = match choice.as_str() {
                "" | "d" => self.switch_to_demo(),
                "l" => login::login(self, login::Args::default()).await.map(drop),
                "o" => self.ask_for_key(),
                "q" => return Ok(false),
                _ => continue,
            };
            match outcome {
                Ok(()) => return Ok(true),
                Err(error) => terminal::note(error.full()),
            }
        }
    }

    fn switch_to_demo(&mut self) -> Result<()> {
        let globals = Globals {
            demo: true,
            policy: None,
            ..self.globals.clone()
        };
        *self = Self::new(globals)?;
        Ok(())
    }
}
