//! What a person does in the console, by the keys that do it.

use fivekeep::testing::Headless;

use super::look::Look;

pub const DESTINATIONS_TAB: &str = "1";
pub const USERS_TAB: &str = "2";
pub const TEAMS_TAB: &str = "3";
pub const ROLES_TAB: &str = "4";
pub const KEYS_TAB: &str = "5";
pub const HARDEN_TAB: &str = "8";

pub trait Steps {
    fn back(&mut self) -> &mut Self;
    fn filter(&mut self, text: &str) -> &mut Self;
    /// Takes what a picker or a field already offers.
    fn accept_default(&mut self) -> &mut Self;
    fn create_team(&mut self, name: &str) -> &mut Self;
    fn add_member(&mut self, user: &str) -> &mut Self;
    fn offboard(&mut self, user: &str) -> &mut Self;
    fn choose_deletion(&mut self) -> &mut Self;
    fn choose_removal_of_access(&mut self) -> &mut Self;
    fn review(&mut self) -> &mut Self;
    fn confirm_reversible(&mut self) -> &mut Self;
    fn skip_change(&mut self) -> &mut Self;
    /// Opens the last question, which `y` answers.
    fn ask_to_apply(&mut self) -> &mut Self;
    fn apply(&mut self) -> &mut Self;
    fn history(&mut self) -> &mut Self;
    fn begin_pass(&mut self) -> &mut Self;
    fn accept_fixes(&mut self) -> &mut Self;
    fn next_step(&mut self) -> &mut Self;
}

impl Steps for Headless {
    fn back(&mut self) -> &mut Self {
        self.press("esc")
    }

    fn filter(&mut self, text: &str) -> &mut Self {
        self.press("/").answer(text)
    }

    fn accept_default(&mut self) -> &mut Self {
        self.press("enter")
    }

    fn create_team(&mut self, name: &str) -> &mut Self {
        self.press(TEAMS_TAB).press("n").answer(name);
        self.accept_default() // No description.
    }

    fn add_member(&mut self, user: &str) -> &mut Self {
        self.press("t").answer(user)
    }

    fn offboard(&mut self, user: &str) -> &mut Self {
        self.go_to(user).press("o")
    }

    fn choose_deletion(&mut self) -> &mut Self {
        hand_nothing_over(self.press("d"))
    }

    fn choose_removal_of_access(&mut self) -> &mut Self {
        hand_nothing_over(self.press("r"))
    }

    fn review(&mut self) -> &mut Self {
        self.press("p")
    }

    fn confirm_reversible(&mut self) -> &mut Self {
        self.press("a")
    }

    fn skip_change(&mut self) -> &mut Self {
        self.press("n")
    }

    fn ask_to_apply(&mut self) -> &mut Self {
        self.press("A")
    }

    fn apply(&mut self) -> &mut Self {
        self.ask_to_apply().press("y")
    }

    fn history(&mut self) -> &mut Self {
        self.press("H")
    }

    fn begin_pass(&mut self) -> &mut Self {
        self.press(HARDEN_TAB).press("enter")
    }

    fn accept_fixes(&mut self) -> &mut Self {
        self.press("a")
    }

    fn next_step(&mut self) -> &mut Self {
        self.press("n")
    }
}

/// Takes the first answer to an offboarding's questions, if it has any.
fn hand_nothing_over(console: &mut Headless) -> &mut Headless {
    for question in ["Who takes over?", "And their webhooks?"] {
        if console.screen().contains(question) {
            console.accept_default();
        }
    }
    console
}
