//! Showing a race: who overlapped whom, and the reply that no order explains.

use super::finding::Finding;

impl Finding {
    pub(super) fn race_lines(&self) -> Vec<String> {
        Vec::new()
    }

    #[cfg(feature = "cli")]
    pub(super) fn race_timeline(&self) -> maud::Markup {
        maud::html! {}
    }
}
