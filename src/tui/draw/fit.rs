//! Whether a sheet or a prompt can be seen whole. Nothing here draws.

use ratatui::layout::{Margin, Rect, Size};

use super::wrap;
use crate::tui::content::Sheet;
use crate::tui::prompt::Prompt;

/// Text in a narrower space does not count as readable.
const LEAST_WIDTH: u16 = 20;
const WIDEST_PROMPT: u16 = 104;

/// The room inside the largest box that a screen allows.
pub fn room(screen: Size) -> Size {
    Size::new(
        screen.width.saturating_sub(4).min(WIDEST_PROMPT),
        screen.height.saturating_sub(4),
    )
}

/// What a box leaves for text, within its border and a column of padding on each side.
pub fn inside(area: Rect) -> Rect {
    area.inner(Margin::new(2, 1))
}

/// The cell of padding to the left of a row of text, where the cursor's sign goes.
pub fn gutter(row: Rect) -> Rect {
    Rect {
        x: row.x - 1,
        width: 1,
        ..row
    }
}

/// Whether all of a dialog or a form is visible at once.
pub fn prompt_fits(prompt: &Prompt, screen: Size) -> bool {
    let room = room(screen);
    let needed = match prompt {
        Prompt::Picker(_) => 0,
        Prompt::Form(form) => wrap::height(&form.sheet, room.width) + form.fields.len() + 2,
        Prompt::Dialog(dialog) => wrap::height(&dialog.shown(), room.width),
    };
    room.width >= LEAST_WIDTH && needed <= usize::from(room.height)
}

/// Whether all of `sheet` is visible at once in a pane that takes `area`, border included.
pub fn sheet_fits(sheet: &Sheet, area: Rect) -> bool {
    let inner = inside(area);
    inner.width >= LEAST_WIDTH && wrap::height(sheet, inner.width) <= usize::from(inner.height)
}
