//! Going on from the bookkeeping that a server shows, where that differs from the model's.
