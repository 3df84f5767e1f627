//! The calls that need a member's or the admin token.

use coppice_proto::wire::studies_server::Studies;
use coppice_proto::{StudyKey, Wanted, wire};
use coppice_study::SplitHash;
use futures_util::stream::{BoxStream, StreamExt};
use tonic::{Request, Response, Streaming};

use super::{Reply, caller, split_hashes};
use crate::error::Error;
use crate::services::Services;

#[tonic::async_trait]
impl Studies for Services {
    async fn missing_splits(&self, request: Request<wire::Splits>) -> Reply<wire::Splits> {
        let missing = self.store.missing_splits(&split_hashes(request.into_inner().hashes)?).await?;
        let received =
            missing.iter().filter_map(|hash| Some((hash.to_string(), self.transfers.received(hash)?))).collect();
        let hashes = missing.into_iter().map(String::from).collect();
        Ok(Response::new(wire::Splits { hashes, max_split_bytes: self.transfers.max_bytes, received }))
    }

    /// The upload goes to a temporary file first, so that a slow client holds no transaction open.
    async fn upload_split(&self, request: Request<Streaming<wire::UploadChunk>>) -> Reply<wire::Empty> {
        let mut chunks = request.into_inner();
        let first = chunks.message().await?.ok_or_else(|| Error::invalid("the upload is empty"))?;
        let (hash, size) = (SplitHash::try_from(first.hash).map_err(Error::invalid)?, first.size);
        let upload = self.transfers.upload(&hash, size, first.offset)?;
        let (mut bytes, mut next) = (first.offset, Some(first.data));
        while let Some(data) = next {
            let end = bytes + data.len() as u64;
            if end.max(size) > self.transfers.max_bytes {
                self.transfers.forget_upload(&hash);
                let limit = self.transfers.max_bytes >> 20;
                let cure = "sample the dataset, or raise `coppice serve --max-split-mib`";
                return Err(Error::Invalid(format!("a split is larger than the limit of {limit} MiB; {cure}")).into());
            }
            upload.write(bytes, data).await?;
            (bytes, next) = (end, chunks.message().await?.map(|chunk| chunk.data));
        }
        // To tonic, a stream that its client has cancelled has simply ended.
        if bytes < size {
            return Err(Error::CutOff.into());
        }
        self.to_the_end(|services| async move {
            let _reading = upload.reading.lock().await;
            let (whole, expected) = (upload.clone(), hash.clone());
            let verified = tokio::task::spawn_blocking(move || whole.verify(&expected)).await?;
            let file = verified.inspect_err(|_| services.transfers.forget_upload(&hash))?;
            services.store.put_split(&hash, bytes, tokio::fs::File::from_std(file)).await?;
            services.transfers.forget_upload(&hash);
            Ok(wire::Empty {})
        })
        .await
    }

    async fn submit(&self, request: Request<wire::SubmitRequest>) -> Reply<wire::SubmitReply> {
        let caller = caller(&request)?;
        let wire::SubmitRequest { study_json, dry_run, owner, priority } = request.into_inner();
        let submitter = caller.submitter(owner, priority);
        self.to_the_end(|services| async move {
            services.scheduler.submit(study_json, &submitter, dry_run).await.map(Into::into)
        })
        .await
    }

    async fn control(&self, request: Request<wire::ControlRequest>) -> Reply<wire::ControlReply> {
        let (caller, request) = (caller(&request)?, request.into_inner());
        self.to_the_end(|services| async move {
            let study = services.store.study(&request.study.as_str().into()).await?;
            let by = services.access.check_may_steer(&caller, &study).await?;
            let reply = services.scheduler.control(&study.id.into(), request.action(), &by).await?;
            if reply.splits > 0 {
                services.transfers.forget_copies();
            }
            Ok(reply)
        })
        .await
    }

    type ExportStream = BoxStream<'static, tonic::Result<wire::FileChunk>>;

    async fn export(&self, request: Request<wire::ExportRequest>) -> Reply<Self::ExportStream> {
        let wire::ExportRequest { study, study_id, results_only, path } = request.into_inner();
        let wanted = path.map_or(if results_only { Wanted::Tables } else { Wanted::Everything }, Wanted::File);
        let study = study_id.map_or(StudyKey::Name(study), StudyKey::Id);
        let pieces = self.outputs.clone().export(self.store.study(&study).await?, wanted);
        Ok(Response::new(pieces.map(|piece| Ok(piece?.into())).boxed()))
    }

    async fn worker_token(&self, request: Request<wire::Empty>) -> Reply<wire::WorkerTokenReply> {
        let token = self.access.worker_token(&caller(&request)?)?;
        Ok(Response::new(wire::WorkerTokenReply { token: token.reveal() }))
    }
}
