//! Scrolling a list just enough to keep its cursor in view.

use std::cell::Cell;

/// Moves `top`, the first of `length` rows to show, so that `cursor` is among the `room` that are
/// shown. Returns the new `top`.
pub fn window(top: &Cell<usize>, cursor: usize, length: usize, room: usize) -> usize {
    let with_cursor_last = (cursor + 1).saturating_sub(room);
    let with_end_last = length.saturating_sub(room);
    let showing_cursor = top.get().min(cursor).max(with_cursor_last);
    top.set(showing_cursor.min(with_end_last));
    top.get()
}
