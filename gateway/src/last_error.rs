//! Lets a loop that retries log a lasting error once, and not at every retry.

#[derive(Default)]
pub(crate) struct LastError(Option<String>);

impl LastError {
    /// Whether `cause` differs from the one before.
    pub fn is_new(&mut self, cause: &impl ToString) -> bool {
        self.0.replace(cause.to_string()) != self.0
    }

    /// Whether there was one.
    pub fn clear(&mut self) -> bool {
        self.0.take().is_some()
    }
}
