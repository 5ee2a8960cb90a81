//! The real terminal: taking it over, the event loop, and giving it back on every way out.

use std::io::{self, stdout};

use crossterm::{
    clipboard::CopyToClipboard,
    cursor,
    event::{
        self as input, DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste,
        EnableMouseCapture, EventStream, MouseEventKind,
    },
    execute,
    terminal::{self, EnterAlternateScreen, LeaveAlternateScreen},
};
use futures::{FutureExt, StreamExt};
use ratatui::{Terminal, backend::CrosstermBackend, layout::Size};

use super::{
    draw::draw,
    driver::Driver,
    state::Effect,
    update::{Event, next_tick},
};
use crate::{
    app::Session,
    error::{Error, Result},
};

fn take_over(mouse: bool) -> io::Result<()> {
    terminal::enable_raw_mode()?;
    execute!(
        stdout(),
        EnterAlternateScreen,
        EnableBracketedPaste,
        terminal::Clear(terminal::ClearType::All)
    )?;
    capture_mouse(mouse)
}

fn capture_mouse(on: bool) -> io::Result<()> {
    if on {
        execute!(stdout(), EnableMouseCapture)
    } else {
        execute!(stdout(), DisableMouseCapture)
    }
}

/// Each step is tried whatever became of the others: the terminal may already be gone.
fn give_back() {
    if terminal::is_raw_mode_enabled().unwrap_or(true) {
        capture_mouse(false).ok();
        execute!(
            stdout(),
            DisableBracketedPaste,
            LeaveAlternateScreen,
            cursor::Show
        )
        .ok();
        terminal::disable_raw_mode().ok();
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
        drop(
            futures::future::select_all(signals.iter_mut().map(|signal| Box::pin(signal.recv())))
                .await,
        )
    })
}

#[cfg(not(unix))]
fn termination() -> io::Result<impl Future<Output = ()>> {
    Ok(tokio::signal::ctrl_c().map(drop))
}

/// Returns when the shell brings the process back.
fn suspend(mouse: bool) -> io::Result<()> {
    give_back();
    #[cfg(unix)]
    signal_hook::low_level::raise(signal_hook::consts::SIGTSTP)?;
    take_over(mouse)
}

pub async fn run(session: Session, mouse: bool) -> Result<()> {
    let failed = |error: io::Error| Error::unfinished(format!("cannot use the terminal: {error}"));
    let (width, height) = terminal::size().map_err(failed)?;
    let colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let mut driver = Driver::new(session, Size::new(width, height), colour)?;
    driver.state.mouse = mouse;

    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        give_back();
        report(panic);
        // A job that panicked would otherwise leave the console waiting for it.
        std::process::exit(crate::error::Exit::Unfinished as i32);
    }));
    let outcome = converse(&mut driver).await;
    give_back();
    match (outcome.map_err(failed)?, driver.state.is_applying()) {
        (true, _) => Ok(()),
        (false, true) => Err(Error::unfinished("ended by the system during a run")
            .hint("Open the console again to resume it.")),
        (false, false) => Err(Error::unfinished("ended by the system")),
    }
}

/// True if the person quit, false if the system ended it.
async fn converse(driver: &mut Driver) -> io::Result<bool> {
    let mut ended = std::pin::pin!(termination()?);
    take_over(driver.state.mouse)?;
    let new_screen = || Terminal::new(CrosstermBackend::new(stdout()));
    let (mut screen, mut inputs) = (new_screen()?, EventStream::new());
    let mut changed = true;
    loop {
        if changed {
            driver.state.size = screen
                .draw(|frame| draw(frame, &driver.state))?
                .area
                .as_size();
        }
        let tick = next_tick(&driver.state);
        let event = tokio::select! {
            () = &mut ended => return Ok(false),
            input = inputs.next() => match input {
                Some(input) => Event::Input(input?),
                None => return Ok(false),
            },
            event = driver.next() => event,
            () = tokio::time::sleep(tick.unwrap_or_default()), if tick.is_some() => Event::Tick,
        };
        changed = !matches!(&event, Event::Input(input::Event::Mouse(mouse)) if matches!(mouse.kind, MouseEventKind::Moved | MouseEventKind::Drag(_) | MouseEventKind::Up(_)));
        let mut effects = driver.handle(event);
        // A job can report faster than the screen can be drawn.
        while let Some(event) = driver.next().now_or_never() {
            effects.extend(driver.handle(event));
            changed = true;
        }
        for effect in effects {
            match effect {
                Effect::Quit => return Ok(true),
                Effect::Copy(text) => execute!(stdout(), CopyToClipboard::to_clipboard_from(text))?,
                Effect::Mouse(on) => capture_mouse(on)?,
                Effect::Suspend => {
                    suspend(driver.state.mouse)?;
                    screen = new_screen()?;
                }
                _ => {}
            }
        }
    }
}
