//! Looking at the console's screen, answering its questions, and clicking on it.

use crossterm::event::{Event, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use fivekeep::testing::Headless;
use itertools::Itertools;

pub trait Look {
    /// Asserts that the text is on the screen, even if a line break falls inside it.
    fn shows(&mut self, text: &str) -> &mut Self;
    fn lacks(&mut self, text: &str) -> &mut Self;
    /// Types into a picker or a field, and presses Enter.
    fn answer(&mut self, text: &str) -> &mut Self;
    fn go_to(&mut self, name: &str) -> &mut Self;
    /// Confirms everything in the review, typing each name that is asked for, and applies it.
    fn confirm_and_apply(&mut self) -> &mut Self;
}

/// The screen as one line, without the sides of boxes and the cursor.
fn flowed(screen: &str) -> String {
    screen.replace(['│', '▶'], " ").split_whitespace().join(" ")
}

/// The name that a dialog wants typed before it confirms a change.
fn name_to_type(screen: &str) -> Option<&str> {
    let (_, rest) = screen.split_once("Type ")?;
    let (name, _) = rest.split_once(" to confirm")?;
    Some(name)
}

impl Look for Headless {
    #[track_caller]
    fn shows(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        assert!(flowed(&screen).contains(text), "no {text:?} in:\n{screen}");
        self
    }

    #[track_caller]
    fn lacks(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        assert!(!flowed(&screen).contains(text), "{text:?} in:\n{screen}");
        self
    }

    fn answer(&mut self, text: &str) -> &mut Self {
        self.write(text).press("enter")
    }

    fn go_to(&mut self, name: &str) -> &mut Self {
        self.press(":").answer(name)
    }

    #[track_caller]
    fn confirm_and_apply(&mut self) -> &mut Self {
        self.press("a"); // Confirm all that can be undone.
        if self.screen().contains("no reversible operation") {
            self.press("j"); // The cursor is still on the summary.
        }
        while self.screen().contains(" y confirm ") {
            let screen = flowed(&self.press("y").screen());
            let Some(name) = name_to_type(&screen) else {
                panic!("no name is asked for in:\n{screen}");
            };
            self.answer(name);
        }
        self.press("A").shows("y apply").press("y")
    }
}

pub fn click(column: u16, row: u16) -> Event {
    Event::Mouse(MouseEvent {
        kind: MouseEventKind::Down(MouseButton::Left),
        column,
        row,
        modifiers: KeyModifiers::NONE,
    })
}
