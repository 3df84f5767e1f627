//! The calls that need the admin token.

use std::io::Seek;

use coppice_proto::wire::studies_server::Studies;
use coppice_proto::{Wanted, wire};
use coppice_study::SplitHash;
use futures_util::stream::{BoxStream, StreamExt};
use tokio::io::AsyncWriteExt;
use tonic::{Request, Response, Streaming};

use super::{Reply, Service, split_hashes};
use crate::error::{Error, Result};

fn verify(mut file: std::fs::File, hash: &SplitHash) -> Result<std::fs::File> {
    file.rewind()?;
    match SplitHash::of_stored(&file) {
        Ok(found) if found == *hash => Ok(file.rewind().map(|()| file)?),
        Ok(_) => Err(Error::Invalid(format!("the upload is not the split {hash}: its hash differs"))),
        Err(error) => Err(Error::Invalid(format!("the upload is not the split {hash}: {error}"))),
    }
}

#[tonic::async_trait]
impl Studies for Service {
    async fn missing_splits(&self, request: Request<wire::Splits>) -> Reply<wire::Splits> {
        let missing = self.0.store.missing_splits(&split_hashes(request.into_inner().hashes)?).await?;
        Ok(Response::new(wire::Splits { hashes: missing.into_iter().map(String::from).collect() }))
    }

    /// The upload goes to a temporary file first, so that a slow client holds no transaction open.
    async fn upload_split(&self, request: Request<Streaming<wire::UploadChunk>>) -> Reply<wire::Empty> {
        let mut chunks = request.into_inner();
        let mut spool = tokio::fs::File::from_std(tempfile::tempfile().map_err(Error::from)?);
        let (mut hash, mut bytes) = (None, 0);
        while let Some(chunk) = chunks.message().await? {
            hash.get_or_insert(chunk.hash);
            bytes += chunk.data.len() as u64;
            if bytes > self.0.max_split_bytes {
                let limit = self.0.max_split_bytes >> 20;
                let cure = "sample the dataset, or raise `coppice serve --max-split-mib`";
                return Err(Error::Invalid(format!("a split is larger than the limit of {limit} MiB; {cure}")).into());
            }
            spool.write_all(&chunk.data).await.map_err(Error::from)?;
        }
        let hash =
            SplitHash::try_from(hash.ok_or_else(|| Error::invalid("the upload is empty"))?).map_err(Error::invalid)?;
        self.to_the_end(|app| async move {
            spool.flush().await?;
            let (file, expected) = (spool.into_std().await, hash.clone());
            let file = tokio::task::spawn_blocking(move || verify(file, &expected)).await??;
            app.store.put_split(&hash, bytes, tokio::fs::File::from_std(file)).await.map(|()| wire::Empty {})
        })
        .await
    }

    async fn submit(&self, request: Request<wire::SubmitRequest>) -> Reply<wire::SubmitReply> {
        let wire::SubmitRequest { study_json, dry_run } = request.into_inner();
        self.to_the_end(|app| async move { app.submit(study_json, dry_run).await.map(Into::into) }).await
    }

    async fn control(&self, request: Request<wire::ControlRequest>) -> Reply<wire::ControlReply> {
        let request = request.into_inner();
        self.to_the_end(|app| async move { app.control(&request.study, request.action()).await }).await
    }

    type ExportStream = BoxStream<'static, tonic::Result<wire::FileChunk>>;

    async fn export(&self, request: Request<wire::ExportRequest>) -> Reply<Self::ExportStream> {
        let wire::ExportRequest { study, results_only, path } = request.into_inner();
        let wanted = path.map_or(if results_only { Wanted::Tables } else { Wanted::Everything }, Wanted::File);
        let pieces = self.0.clone().export(self.0.store.study(&study).await?, wanted);
        Ok(Response::new(pieces.map(|piece| Ok(piece?.into())).boxed()))
    }

    async fn worker_token(&self, _: Request<wire::Empty>) -> Reply<wire::WorkerTokenReply> {
        Ok(Response::new(wire::WorkerTokenReply { token: self.0.gate.worker_token().map(str::to_owned) }))
    }
}
