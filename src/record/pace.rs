//! How fast one model is asked. A rate limit halves the requests in flight, and success slowly
//! wins them back. Below one in flight, a gap opens between requests.

use std::time::Duration;

use tokio::sync::watch;
use tokio::time::Instant;

/// Only this many requests go out until one is answered, or until a wrong key, model or
/// parameter has had time to be refused.
const PROBES: usize = 4;
const PROBE_TIME: Duration = Duration::from_secs(2);
const LONGEST_GAP: Duration = Duration::from_secs(10);

pub(super) struct Pace {
    most: f64,
    state: watch::Sender<State>,
}

struct State {
    window: f64,
    in_flight: usize,
    gap: Duration,
    next_start: Instant,
    probing_until: Instant,
    slowed_at: Instant,
}

/// The right to have one request in flight, until it is dropped.
pub(super) struct Slot<'a> {
    pace: &'a Pace,
    started: Instant,
}

impl Pace {
    pub fn new(concurrency: usize) -> Self {
        let (most, now) = (concurrency as f64, Instant::now());
        let state = State {
            window: most,
            in_flight: 0,
            gap: Duration::ZERO,
            next_start: now,
            probing_until: now + PROBE_TIME,
            slowed_at: now,
        };
        Self { most, state: watch::Sender::new(state) }
    }

    pub async fn slot(&self) -> Slot<'_> {
        let mut changes = self.state.subscribe();
        loop {
            let (now, mut wake) = (Instant::now(), None);
            let mut granted = false;
            self.state.send_if_modified(|state| {
                if now < state.next_start {
                    wake = Some(state.next_start);
                } else if now < state.probing_until && state.in_flight >= PROBES {
                    wake = Some(state.probing_until);
                } else if state.in_flight < state.window as usize {
                    state.in_flight += 1;
                    state.next_start = now + state.gap;
                    granted = true;
                }
                // Taking a slot frees nobody, so nobody is woken.
                false
            });
            if granted {
                return Slot { pace: self, started: now };
            }
            let _ =
                tokio::time::timeout_at(wake.unwrap_or(now + LONGEST_GAP), changes.changed()).await;
        }
    }
}

impl Slot<'_> {
    pub fn answered(&self) {
        self.pace.state.send_modify(|state| {
            state.probing_until = self.started;
            state.gap = state.gap.mul_f64(0.7);
            state.window = (state.window + (1.0 / state.window).max(0.1)).min(self.pace.most);
        });
    }

    pub fn rate_limited(&self, wait: Option<Duration>) {
        let now = Instant::now();
        self.pace.state.send_modify(|state| {
            // A request that was sent before the last slowdown is no reason for another.
            if self.started >= state.slowed_at {
                state.slowed_at = now;
                if state.window < 2.0 {
                    state.gap = (state.gap * 2).clamp(Duration::from_millis(50), LONGEST_GAP);
                }
                state.window = (state.window / 2.0).max(1.0);
            }
            state.next_start = state.next_start.max(now + wait.unwrap_or_default());
        });
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        self.pace.state.send_modify(|state| state.in_flight -= 1);
    }
}

/// The wait before attempt `attempt + 1`: it doubles, with jitter so that retries spread out.
pub(crate) fn backoff(attempt: u32) -> Duration {
    let longest = (0.25 * 2_f64.powi(attempt as i32)).min(60.0);
    Duration::from_secs_f64(longest * (0.5 + fastrand::f64() / 2.0))
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    /// Every slot that can be had without waiting.
    fn slots(pace: &Pace) -> Vec<Slot<'_>> {
        std::iter::from_fn(|| pace.slot().now_or_never()).collect()
    }

    #[tokio::test(start_paused = true)]
    async fn a_rate_limit_halves_the_pace_once_and_success_restores_it() {
        let pace = Pace::new(16);
        assert_eq!(slots(&pace).len(), PROBES);
        slots(&pace)[0].answered();
        let burst = slots(&pace);
        assert_eq!(burst.len(), 16);

        tokio::time::advance(Duration::from_millis(1)).await;
        burst.into_iter().for_each(|slot| slot.rate_limited(Some(Duration::from_secs(3))));
        assert_eq!(slots(&pace).len(), 0);
        tokio::time::advance(Duration::from_secs(3)).await;
        assert_eq!(slots(&pace).len(), 8);

        for _ in 0..10 {
            slots(&pace).iter().for_each(Slot::answered);
        }
        assert_eq!(slots(&pace).len(), 16);
    }

    #[tokio::test(start_paused = true)]
    async fn below_one_in_flight_requests_are_spaced() {
        let pace = Pace::new(1);
        let start = Instant::now();
        for _ in 0..5 {
            pace.slot().await.rate_limited(None);
        }
        assert_eq!(start.elapsed(), Duration::from_millis(50 + 100 + 200));
    }
}
