//! Long computations that need the database as they go. They run on a blocking thread, and their task asks for them.

use tokio::sync::{mpsc, oneshot};

use crate::error::{Error, Result};

/// The computation's end of the conversation.
pub struct Asker<Question, Answer>(mpsc::Sender<(Question, oneshot::Sender<Answer>)>);

impl<Question, Answer> Asker<Question, Answer> {
    /// Fails once nobody waits for the computation any more, which should then end.
    pub fn ask(&self, question: Question) -> Result<Answer> {
        let (reply, answer) = oneshot::channel();
        self.0.blocking_send((question, reply)).map_err(|_| Error::Changed)?;
        answer.blocking_recv().map_err(|_| Error::Changed)
    }
}

/// Runs `compute` to its end, and meanwhile answers its questions.
pub async fn compute_asking<Question, Answer, Answering, T>(
    compute: impl FnOnce(Asker<Question, Answer>) -> Result<T> + Send + 'static,
    answer: impl Fn(Question) -> Answering,
) -> Result<T>
where
    Question: Send + 'static,
    Answer: Send + 'static,
    Answering: Future<Output = Result<Answer>>,
    T: Send + 'static,
{
    let (asker, mut questions) = mpsc::channel(1);
    let computation = tokio::task::spawn_blocking(move || compute(Asker(asker)));
    while let Some((question, reply)) = questions.recv().await {
        // A computation that has gone says why when it is joined.
        let _ = reply.send(answer(question).await?);
    }
    computation.await?
}
