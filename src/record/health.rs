//! Telling a server that is down, or a set-up that cannot work, from bad luck with one case.

use std::time::Duration;

use tokio::time::Instant;

use crate::provider::Fault;

#[derive(Default)]
pub(super) struct Health {
    /// Whether this model has ever replied to this set-up, in this run or an earlier one.
    has_worked: bool,
    replied_in_this_run: bool,
    unreachable_since: Option<Instant>,
    failed_in_a_row: usize,
    /// Whether some request succeeded after a fault, which shows that the faults pass.
    pub faults_pass: bool,
}

impl Health {
    pub fn new(has_worked: bool) -> Self {
        Self { has_worked, ..Self::default() }
    }

    pub fn replied(&mut self, attempt: u32) {
        let faults_pass = self.faults_pass || attempt > 0;
        *self = Self { replied_in_this_run: true, faults_pass, ..Self::new(true) };
    }

    /// Notes a fault, and says whether to take the server for dead. One that has answered in this
    /// run gets longer, because it may be restarting.
    pub fn is_dead_after(&mut self, fault: Fault, is_last_attempt: bool) -> bool {
        if fault != Fault::Unreachable {
            self.unreachable_since = None;
            return false;
        }
        let down_for = self.unreachable_since.get_or_insert_with(Instant::now).elapsed();
        match self.replied_in_this_run {
            true => down_for >= Duration::from_secs(8),
            false => down_for >= Duration::from_secs(1) || is_last_attempt,
        }
    }

    /// Notes a case given up. Returns how many failed in a row, if that is too many to go on.
    pub fn note_failure(&mut self) -> Option<usize> {
        self.failed_in_a_row += 1;
        let too_many = if self.has_worked { 100 } else { 12 };
        (self.failed_in_a_row >= too_many).then_some(self.failed_in_a_row)
    }
}
