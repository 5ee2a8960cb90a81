//! What a running sandbox holds: its world, the file that this is saved in, and what tests watch.

use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};
use std::{fs, io};

use jiff::Timestamp;

use super::reply::Reply;
use super::{Directory, Fault, Mishap, Seen, World};
use crate::files;

type Watcher = Box<dyn FnMut(&mut World, &Seen) + Send>;

#[derive(Default)]
pub struct SandboxState {
    pub world: World,
    /// Served under `/okta`.
    pub directory: Directory,
    /// Every request so far, oldest first.
    pub seen: Vec<Seen>,
    /// It is gone once it has struck.
    pub fault: Option<Fault>,
    /// Called after each write that took effect, to observe it or to play a colleague.
    pub watcher: Option<Watcher>,
    /// Called after each read that was answered, to play a colleague between two pages.
    pub read_watcher: Option<Watcher>,
    pub most_in_flight: usize,
    /// Until then, the account's own lists are answered from this older world.
    pub lag: Option<(Instant, World)>,
    /// The lists that will shift when they are next read.
    about_to_shift: Vec<&'static str>,
    in_flight: usize,
    file: Option<WorldFile>,
}

/// Where the world is saved. Other processes may save there too.
struct WorldFile {
    path: PathBuf,
    /// Its modification time when this process last read or wrote it.
    modified: Option<SystemTime>,
}

impl SandboxState {
    pub(super) fn new(world: World, file: Option<PathBuf>) -> io::Result<Self> {
        let mut state = Self {
            world,
            file: file.map(|path| WorldFile {
                path,
                modified: None,
            }),
            ..Self::default()
        };
        let was_saved = state.reload();
        let has_moved_on = was_saved && state.world.catch_up(Timestamp::now());
        if was_saved {
            state.world.sync_connections(Timestamp::now());
        }
        if !was_saved || has_moved_on {
            state.save()?;
        }
        Ok(state)
    }

    /// Counts a request as in flight until it is handled.
    pub(super) fn note_arrival(&mut self) {
        self.in_flight += 1;
        self.most_in_flight = self.most_in_flight.max(self.in_flight);
    }

    /// Answers a request, unless a mishap befalls it.
    pub(super) fn handle(&mut self, request: Seen) -> Result<Reply, Mishap> {
        self.in_flight -= 1;
        self.reload();
        self.world.habits.quota_used += 1;
        let outcome = self.answer_or_fail(&request);
        self.seen.push(request);
        outcome
    }

    fn answer_or_fail(&mut self, request: &Seen) -> Result<Reply, Mishap> {
        if let Some(fault) = self.take_due_fault(request) {
            if fault.mishap == Mishap::ShiftingLists {
                self.about_to_shift = vec!["users", "teams", "connections", "system-keys"];
                return Ok(self.answer(request));
            }
            if fault.mishap == Mishap::ServerErrorAndLag {
                self.lag = Some((Instant::now() + Duration::from_secs(1), self.world.clone()));
            }
            if fault.after_effect {
                self.answer(request);
            }
            return Err(fault.mishap);
        }
        if self.world.habits.quota_used > self.world.habits.quota {
            return Err(Mishap::RateLimit(3_600));
        }
        Ok(self.answer(request))
    }

    /// The fault, if this is the request that it strikes.
    fn take_due_fault(&mut self, request: &Seen) -> Option<Fault> {
        let fault = self.fault.as_mut()?;
        if fault.on_write != request.writes() {
            return None;
        }
        if fault.skip > 0 {
            fault.skip -= 1;
            return None;
        }
        self.fault.take()
    }

    fn answer(&mut self, request: &Seen) -> Reply {
        let segments = request.segments();
        let path: Vec<_> = segments.iter().map(String::as_str).collect();
        if let ["catalog", "v1", rest @ ..] = path.as_slice() {
            return self.world.catalog(rest, request);
        }
        if let ["api", "v1", rest @ ..] = path.as_slice() {
            return self.directory.answer(rest, request);
        }
        match self.answer_api(&path, request) {
            Ok(reply) | Err(reply) => reply,
        }
    }

    fn answer_api(&mut self, path: &[&str], request: &Seen) -> Result<Reply, Reply> {
        let caller = self.world.admit(request, path)?;
        if !request.writes() {
            if let Some(world) = self.before_shift(path) {
                return world.get(&caller, path, request);
            }
            let shown = match &self.lag {
                Some((until, older)) if path.len() == 1 && Instant::now() < *until => older,
                _ => &self.world,
            };
            let reply = shown.get(&caller, path, request);
            if let Some(watcher) = &mut self.read_watcher {
                watcher(&mut self.world, request);
            }
            return reply;
        }
        let reply = self.world.write(&caller, path, request)?;
        if let Some(watcher) = &mut self.watcher {
            watcher(&mut self.world, request);
        }
        if let Err(error) = self.save() {
            return Err(Reply::refusal(500, "InternalError", &error.to_string()));
        }
        Ok(reply)
    }

    /// The world with one more item at the head of a list that is about to shift.
    fn before_shift(&mut self, path: &[&str]) -> Option<World> {
        let list = self
            .about_to_shift
            .extract_if(.., |list| path == [*list])
            .next()?;
        let mut world = self.world.clone();
        let items = world.lists.get_mut(list)?;
        let mut passing = items.first()?.clone();
        passing["id"] = "about_to_be_deleted".into();
        items.insert(0, passing);
        Some(world)
    }

    /// Picks up what another process saved. False if there is nothing usable to pick up.
    fn reload(&mut self) -> bool {
        let Some(file) = &mut self.file else {
            return false;
        };
        let Ok(modified) = file.path.metadata().and_then(|data| data.modified()) else {
            return false;
        };
        if file.modified == Some(modified) {
            return true;
        }
        file.modified = Some(modified);
        let Ok(bytes) = fs::read(&file.path) else {
            return false;
        };
        let Ok(world) = serde_json::from_slice(&bytes) else {
            return false;
        };
        self.world = world;
        true
    }

    fn save(&mut self) -> io::Result<()> {
        let Some(file) = &mut self.file else {
            return Ok(());
        };
        let mut world = self.world.clone();
        world.habits.quota_used = 0;
        files::write(&file.path, serde_json::to_vec(&world)?).map_err(io::Error::other)?;
        file.modified = file.path.metadata()?.modified().ok();
        Ok(())
    }
}
