//! The real terminal: taking it over, the event loop, and giving it back on every way out.

use std::io::{
    stdout, {self},
};

use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{
    DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
    EventStream, MouseEventKind, {self as input},
};
use crossterm::terminal::{
    EnterAlternateScreen, LeaveAlternateScreen, {self},
};
use crossterm::{cursor, execute};
use futures::{FutureExt, StreamExt};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::layout::Size;
use secrecy::ExposeSecret;

use super::draw::draw;
use super::driver::Driver;
use super::effect::TerminalEffect;
use super::event::Event;
use super::page::Mouse;
use super::update::next_tick;
use crate::app::Session;
use crate::error::{Error, Exit, Result};
use crate::log::OrLog;

fn take_over(mouse: Mouse) -> io::Result<()> {
    terminal::enable_raw_mode()?;
    execute!(
        stdout(),
        EnterAlternateScreen,
        EnableBracketedPaste,
        terminal::Clear(terminal::ClearType::All)
    )?;
    // On Windows, to release a mouse that was never captured is an error.
    if mouse == Mouse::Captured {
        capture_mouse(mouse)?;
    }
    Ok(())
}

fn capture_mouse(mouse: Mouse) -> io::Result<()> {
    match mouse {
        Mouse::Captured => execute!(stdout(), EnableMouseCapture),
        Mouse::Released => execute!(stdout(), DisableMouseCapture),
    }
}

/// Each step is tried whatever became of the others: the terminal may already be gone.
fn give_back() {
    if terminal::is_raw_mode_enabled().unwrap_or(true) {
        capture_mouse(Mouse::Released).or_log("the terminal was not restored");
        execute!(
            stdout(),
            DisableBracketedPaste,
            LeaveAlternateScreen,
            cursor::Show
        )
        .or_log("the terminal was not restored");
        terminal::disable_raw_mode().or_log("the terminal was not restored");
    }
}

/// Resolves when the system asks the process to end.
#[cfg(unix)]
fn termination() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut signals = [
        signal(SignalKind::terminate())?,
        signal(SignalKind::hangup())?,
        signal(SignalKind::interrupt())?,
        signal(SignalKind::quit())?,
    ];
    Ok(async move {
        let arrivals = signals.iter_mut().map(|signal| Box::pin(signal.recv()));
        futures::future::select_all(arrivals).await;
    })
}

#[cfg(not(unix))]
fn termination() -> io::Result<impl Future<Output = ()>> {
    Ok(tokio::signal::ctrl_c().map(drop))
}

/// Returns when the shell brings the process back.
fn suspend(mouse: Mouse) -> io::Result<()> {
    give_back();
    #[cfg(unix)]
    signal_hook::low_level::raise(signal_hook::consts::SIGTSTP)?;
    take_over(mouse)
}

pub async fn run(session: Session, mouse: Mouse) -> Result<()> {
    let failed = |error: io::Error| Error::unfinished(format!("cannot use the terminal: {error}"));
    let (width, height) = terminal::size().map_err(failed)?;
    let mut driver = Driver::new(session, Size::new(width, height))?;
    driver.state.mouse = mouse;

    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        give_back();
        report(panic);
        // A job that panicked would otherwise leave the console waiting for it.
        std::process::exit(Exit::Unfinished as i32);
    }));
    let ending = event_loop(&mut driver).await;
    give_back();
    match ending.map_err(failed)? {
        SaveOrApply::Quit => Ok(()),
        SaveOrApply::BySystem if driver.state.work.is_applying() => {
            Err(Error::unfinished("ended by the system during a run")
                .hint("Open the console again to resume it."))
        }
        SaveOrApply::BySystem => Err(Error::unfinished("ended by the system")),
    }
}

enum SaveOrApply {
    Quit,
    BySystem,
}

/// Only moving the mouse changes nothing on the screen.
fn needs_a_frame(event: &Event) -> bool {
    let Event::Input(input::Event::Mouse(mouse)) = event else {
        return true;
    };
    !matches!(
        mouse.kind,
        MouseEventKind::Moved | MouseEventKind::Drag(_) | MouseEventKind::Up(_)
    )
}

async fn event_loop(driver: &mut Driver) -> io::Result<SaveOrApply> {
    let mut terminated = std::pin::pin!(termination()?);
    take_over(driver.state.mouse)?;
    let new_screen = || Terminal::new(CrosstermBackend::new(stdout()));
    let mut screen = new_screen()?;
    let mut inputs = EventStream::new();
    let mut changed = true;
    loop {
        if changed {
            let frame = screen.draw(|frame| draw(frame, &driver.state))?;
            driver.state.size = frame.area.as_size();
        }
        let tick = next_tick(&driver.state);
        let event = tokio::select! {
            () = &mut terminated => return Ok(SaveOrApply::BySystem),
            input = inputs.next() => match input {
                Some(input) => Event::Input(input?),
                None => return Ok(SaveOrApply::BySystem),
            },
            event = driver.next() => event,
            () = tokio::time::sleep(tick.unwrap_or_default()), if tick.is_some() => Event::Tick,
        };
        changed = needs_a_frame(&event);
        let mut effects = driver.handle(event);
        // A job can report faster than the screen can be drawn.
        while let Some(event) = driver.next().now_or_never() {
            effects.extend(driver.handle(event));
            changed = true;
        }
        for effect in effects {
            match effect {
                TerminalEffect::Quit => return Ok(SaveOrApply::Quit),
                TerminalEffect::Copy(text) => {
                    let copy = CopyToClipboard::to_clipboard_from(text.expose_secret());
                    execute!(stdout(), copy)?;
                }
                TerminalEffect::Mouse(mouse) => capture_mouse(mouse)?,
                TerminalEffect::Suspend => {
                    suspend(driver.state.mouse)?;
                    screen = new_screen()?;
                }
            }
        }
    }
}
