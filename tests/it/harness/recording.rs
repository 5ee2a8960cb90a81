//! The account after each write. The sandbox only records: a panic there would not fail a test.

use std::sync::{Arc, Mutex};

use fivekeep::testing::{Seen, World};

use super::Stage;

/// A write that took effect, and the account just after it.
pub struct Moment {
    pub request: Seen,
    pub world: World,
}

pub struct Recording(Arc<Mutex<Vec<Moment>>>);

impl Recording {
    /// The moments since the last call.
    pub fn take(&self) -> Vec<Moment> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

impl Stage {
    pub fn record_writes(&self) -> Recording {
        let recording = Recording(Arc::default());
        let moments = recording.0.clone();
        self.sandbox.state().watcher = Some(Box::new(move |world, request| {
            moments.lock().unwrap().push(Moment {
                request: request.clone(),
                world: world.clone(),
            });
        }));
        recording
    }
}
