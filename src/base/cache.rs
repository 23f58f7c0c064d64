//! Keeping what is costly to make, safely across threads.

use std::num::NonZero;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use lru::LruCache;

/// Locks a mutex whose data is whole between any two statements, so a panic elsewhere is no concern.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A value that is made on first use. A failure is not remembered, so the next use tries again.
pub struct Lazy<T>(Mutex<Option<Arc<T>>>);

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T> Lazy<T> {
    pub fn get_or_make(&self, make: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let mut slot = lock(&self.0);
        match &*slot {
            Some(value) => Ok(Arc::clone(value)),
            None => Ok(Arc::clone(slot.insert(Arc::new(make()?)))),
        }
    }
}

/// Holds the values that were used most recently.
pub struct Lru<T>(Mutex<LruCache<String, T>>);

impl<T: Clone> Lru<T> {
    pub fn new(capacity: usize) -> Self {
        Self(Mutex::new(LruCache::new(NonZero::new(capacity).unwrap_or(NonZero::<usize>::MIN))))
    }

    pub fn get(&self, key: &str) -> Option<T> {
        lock(&self.0).get(key).cloned()
    }

    /// Hands the value back.
    pub fn insert(&self, key: String, value: T) -> T {
        lock(&self.0).put(key, value.clone());
        value
    }

    /// `make` runs without the lock, because it may wait for rayon's other threads.
    pub fn get_or_make(&self, key: String, make: impl FnOnce() -> Result<T>) -> Result<T> {
        self.get(&key).map_or_else(|| Ok(self.insert(key, make()?)), Ok)
    }
}
