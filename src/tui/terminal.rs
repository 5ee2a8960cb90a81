//! The real terminal: taking it over, the event loop, and giving it back on every way out.

use std::io::{
    IsTerminal, Stdout, stdout, {self},
};
use std::mem::ManuallyDrop;
use std::time::Duration;

use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{
    DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
    EventStream, MouseEventKind, {self as input},
};
use crossterm::terminal::{
    EnterAlternateScreen, LeaveAlternateScreen, {self},
};
use crossterm::{cursor, execute};
use futures::{FutureExt, Stream, StreamExt};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::layout::{Rect, Size};
use secrecy::ExposeSecret;
use tokio::time::sleep;

use super::draw::draw;
use super::driver::Driver;
use super::effect::TerminalEffect;
use super::event::Event;
use super::keyboard::as_pasted_text;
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

/// An item for each time that the process goes on after it was stopped.
#[cfg(unix)]
fn resumptions() -> io::Result<impl Stream<Item = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut resumed = signal(SignalKind::from_raw(rustix::process::Signal::CONT.as_raw()))?;
    Ok(futures::stream::poll_fn(move |context| {
        resumed.poll_recv(context)
    }))
}

#[cfg(not(unix))]
fn resumptions() -> io::Result<impl Stream<Item = ()>> {
    Ok(futures::stream::pending())
}

/// Resolves once the window is gone. No signal need say so, and crossterm then only spins.
async fn closing() {
    while stdout().is_terminal() {
        tokio::time::sleep(Duration::from_secs(2)).await;
    }
}

/// On Windows, the events that come along with the first may be pasted text.
async fn with_its_burst(first: input::Event, inputs: &mut EventStream) -> io::Result<Vec<Event>> {
    let mut burst = vec![first];
    while cfg!(windows)
        && let Ok(Some(next)) = tokio::time::timeout(Duration::from_millis(2), inputs.next()).await
    {
        burst.push(next?);
    }
    if let Some(text) = as_pasted_text(&burst) {
        burst = vec![input::Event::Paste(text)];
    }
    Ok(burst.into_iter().map(Event::Input).collect())
}

/// Returns when the shell brings the process back.
fn suspend(mouse: Mouse) -> io::Result<()> {
    give_back();
    // The whole group, since the shell gets the terminal back only once a wrapper script stops too.
    #[cfg(unix)]
    rustix::process::kill_current_process_group(rustix::process::Signal::TSTP)?;
    take_over(mouse)
}

pub async fn run(session: Session, mouse: Mouse) -> Result<Ending> {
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
        ending @ (Ending::Quit | Ending::ForTheDemo) => Ok(ending),
        Ending::BySystem if driver.state.work.is_applying() => {
            Err(Error::unfinished("ended by the system during a run")
                .hint("Open the console again to resume it."))
        }
        Ending::BySystem => Err(Error::unfinished("ended by the system")),
    }
}

pub enum Ending {
    Quit,
    ForTheDemo,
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

async fn event_loop(driver: &mut Driver) -> io::Result<Ending> {
    let mut terminated = std::pin::pin!(termination()?);
    take_over(driver.state.mouse)?;
    let mut resumed = std::pin::pin!(resumptions()?);
    let mut closed = std::pin::pin!(closing());
    // Dropping it prints to the terminal, which panics if that is gone.
    let mut screen = ManuallyDrop::new(Terminal::new(CrosstermBackend::new(stdout()))?);
    let forget_screen = |screen: &mut Terminal<CrosstermBackend<Stdout>>| {
        let size = screen.size()?;
        screen.resize(Rect::new(0, 0, size.width, size.height))
    };
    let mut inputs = EventStream::new();
    let mut changed = true;
    loop {
        if changed {
            let frame = screen.draw(|frame| draw(frame, &driver.state))?;
            driver.state.size = frame.area.as_size();
        }
        let tick = next_tick(&driver.state);
        let events = tokio::select! {
            () = &mut terminated => return Ok(Ending::BySystem),
            () = &mut closed => return Ok(Ending::BySystem),
            Some(()) = resumed.next() => {
                // The shell has had the terminal, and set it its own way.
                terminal::disable_raw_mode()?;
                take_over(driver.state.mouse)?;
                forget_screen(&mut screen)?;
                vec![Event::Tick]
            }
            input = inputs.next() => match input {
                Some(input) => with_its_burst(input?, &mut inputs).await?,
                None => return Ok(Ending::BySystem),
            },
            event = driver.next() => vec![event],
            () = sleep(tick.unwrap_or_default()), if tick.is_some() => vec![Event::Tick],
        };
        changed = events.iter().any(needs_a_frame);
        let mut effects: Vec<_> = events
            .into_iter()
            .flat_map(|event| driver.handle(event))
            .collect();
        // A job can report faster than the screen can be drawn.
        while let Some(event) = driver.next().now_or_never() {
            effects.extend(driver.handle(event));
            changed = true;
        }
        for effect in effects {
            match effect {
                TerminalEffect::Quit => return Ok(Ending::Quit),
                TerminalEffect::OpenDemo => return Ok(Ending::ForTheDemo),
                TerminalEffect::Copy(text) => {
                    let copy = CopyToClipboard::to_clipboard_from(text.expose_secret());
                    execute!(stdout(), copy)?;
                }
                TerminalEffect::Mouse(mouse) => capture_mouse(mouse)?,
                TerminalEffect::Suspend => {
                    suspend(driver.state.mouse)?;
                    forget_screen(&mut screen)?;
                }
            }
        }
    }
}
