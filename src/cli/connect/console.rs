//! `fivekeep` with no command: the console.

use std::io::IsTerminal;

use super::Context;
use crate::cli::args::Globals;
use crate::cli::terminal;
use crate::error::{Error, Exit, Result};
use crate::tui;
use crate::tui::{Ending, Mouse};

impl Context {
    pub async fn console(&mut self) -> Result<Exit> {
        if !terminal::is_interactive() || !std::io::stdout().is_terminal() {
            return self.without_terminal();
        }
        let mouse = if self.globals.no_mouse {
            Mouse::Released
        } else {
            Mouse::Captured
        };
        loop {
            // Without a key, the console opens on its welcome.
            self.needs_key()?;
            self.session.options.may_create_policy = true;
            match tui::run(self.session.clone(), mouse).await? {
                Ending::ForTheDemo => self.switch_to_demo()?,
                Ending::Quit | Ending::BySystem => return Ok(Exit::Done),
            }
        }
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
