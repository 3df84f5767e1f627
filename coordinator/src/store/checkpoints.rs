//! The state of a job in the middle of its runs. The bytes are the trainer's, which also checks them.

use coppice_proto::Lease;
use tokio::io::AsyncRead;

use super::leases::{IN_TIME, RUNNING};
use super::sql::{Sql, row, sql};
use super::{Holder, Store};
use crate::error::Result;

const HELD: &str = "jobs.id = :job AND attempt = :attempt AND worker = :worker AND incarnation = :incarnation";

row! {
    #[derive(Clone, Copy)]
    pub struct StoredCheckpoint {
        job: i64,
        serial: i64,
        chunks: u64,
    }
}

fn under(holder: &Holder, lease: Lease, statement: Sql) -> Sql {
    holder.bind(statement).bind("job", lease.job).bind("attempt", lease.attempt)
}

impl Store {
    /// Replaces the job's checkpoint. Returns false, having changed nothing, if the lease is gone or a later checkpoint
    /// is stored.
    pub async fn save_checkpoint(
        &self,
        (holder, lease): (&Holder, Lease),
        number: u32,
        state: impl AsyncRead + Unpin,
        lenient: impl Fn() -> bool,
    ) -> Result<bool> {
        let serial = u64::from(lease.attempt) << 32 | u64::from(number);
        let about = |text: &str| sql(text).bind("job", lease.job).bind("serial", serial);
        let mut transaction = self.bulk_write.begin().await?;
        let insert = about("INSERT INTO checkpoints VALUES (:job, :serial, :chunk, :data) ON CONFLICT DO NOTHING");
        transaction.insert_chunks(insert, state).await?;
        // The guard comes last, since it locks the job against its heartbeats. A checkpoint is progress, as a result is,
        // so a long run may lose any number of workers between two results.
        let guard = sql(format!(
            "UPDATE jobs SET checkpoint = :serial, losses = 0
             WHERE {HELD} AND {RUNNING} AND {IN_TIME} AND checkpoint <= :serial"
        ));
        let guard = under(holder, lease, guard).bind("serial", serial).bind("lenient", u32::from(lenient()));
        if transaction.run(guard).await? == 0 {
            return Ok(false);
        }
        transaction.run(about("DELETE FROM checkpoints WHERE job = :job AND serial < :serial")).await?;
        transaction.commit().await.map(|()| true)
    }

    /// That of a job which this lease holds.
    pub async fn checkpoint(&self, holder: &Holder, lease: Lease) -> Result<Option<StoredCheckpoint>> {
        let find = sql(format!(
            "SELECT job, serial, count(*) AS chunks FROM jobs JOIN checkpoints ON job = jobs.id AND serial = checkpoint
             WHERE {HELD} AND {RUNNING} GROUP BY job, serial"
        ));
        self.read.row(under(holder, lease, find)).await
    }

    /// Empty if the checkpoint has been freed meanwhile.
    pub async fn checkpoint_chunk(&self, checkpoint: StoredCheckpoint, chunk: u64) -> Result<Vec<u8>> {
        let data = sql("SELECT data FROM checkpoints WHERE job = :job AND serial = :serial AND chunk = :chunk");
        let data = data.bind("job", checkpoint.job).bind("serial", checkpoint.serial).bind("chunk", chunk);
        Ok(self.bulk_read.row(data).await?.unwrap_or_default())
    }

    /// Frees those of jobs that have failed or are gone. A job's last report frees its own.
    pub async fn free_checkpoints(&self) -> Result<()> {
        self.write.run(free_unused()).await
    }
}

pub(super) fn free_unused() -> Sql {
    sql("DELETE FROM checkpoints
         WHERE COALESCE((SELECT state FROM jobs WHERE jobs.id = job), 'done') IN ('done', 'failed')")
}
