//! Saves the progress away from the drawing thread, which a slow disk would hold up.

use std::thread::{
    JoinHandle, {self},
};

/// Runs saves one after another, and finishes them before it goes.
#[derive(Default)]
pub struct Saver {
    latest: Option<JoinHandle<()>>,
}

impl Saver {
    pub fn start(&mut self, save: impl FnOnce() + Send + 'static) {
        let mut earlier = std::mem::take(self);
        self.latest = Some(thread::spawn(move || {
            earlier.finish();
            save();
        }));
    }

    pub fn finish(&mut self) {
        if let Some(latest) = self.latest.take() {
            latest.join().ok();
        }
    }
}

impl Drop for Saver {
    fn drop(&mut self) {
        self.finish();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, Mutex};

    use super::*;

    #[test]
    fn saves_keep_their_order_and_outlast_the_saver() {
        let saved = Arc::new(Mutex::new(Vec::new()));
        let mut saver = Saver::default();
        for number in 0..50 {
            let saved = saved.clone();
            saver.start(move || saved.lock().unwrap().push(number));
        }
        drop(saver);
        assert_eq!(*saved.lock().unwrap(), Vec::from_iter(0..50));
    }
}
