//! The calls that need a member's or the admin token.

use std::io;
use std::path::Path;
use std::time::Duration;

use coppice_study::Study;

use super::{CALL_TIMEOUT, Client, Transport};
use crate::wire::studies_client::StudiesClient;
use crate::{
    Action, ClientError, ControlReply, FilePiece, MAX_MESSAGE_BYTES, Malformed, StudyKey, SubmitOptions, Submitted,
    Token, Wanted, wire,
};

/// For calls whose time grows with the study. Keepalives still find a dead coordinator.
pub(super) const LONG_TIMEOUT: Duration = Duration::from_secs(24 * 3600);

/// An output folder on its way from the coordinator.
pub struct ExportStream {
    client: Client,
    chunks: tonic::Streaming<wire::FileChunk>,
}

impl ExportStream {
    /// The pieces of one file follow each other. No path leads out of the folder.
    pub async fn next_piece(&mut self) -> Result<Option<FilePiece>, ClientError> {
        let chunk = self.chunks.message().await.map_err(|status| self.client.error(&status))?;
        Ok(chunk.map(FilePiece::try_from).transpose()?)
    }
}

impl Client {
    /// Uploads the splits that the coordinator lacks, each from the file `spool/HASH`, and then submits the study.
    ///
    /// A study or a split that is past a limit is refused before anything is uploaded.
    pub async fn submit(&self, study: &Study, spool: &Path, options: &SubmitOptions) -> Result<Submitted, ClientError> {
        let study_json = encode(study)?;
        self.upload_missing(study, spool).await?;
        match self.send_study(study_json.clone(), options, false).await {
            // Another study was deleted meanwhile, and took a split that both use.
            Err(ClientError::NotFound(_)) => {
                self.upload_missing(study, spool).await?;
                self.send_study(study_json, options, false).await
            }
            outcome => outcome,
        }
    }

    /// What [`Self::submit`] would answer. It uploads and changes nothing.
    pub async fn dry_run(&self, study: &Study) -> Result<Submitted, ClientError> {
        self.send_study(encode(study)?, &SubmitOptions::of_this_user(), true).await
    }

    pub async fn control(&self, study: &str, action: Action) -> Result<ControlReply, ClientError> {
        let request = wire::ControlRequest { study: study.to_owned(), action: action.into() };
        self.within(LONG_TIMEOUT, self.studies().control(request)).await
    }

    /// Starts to fetch the files of the output folder.
    pub async fn export(&self, study: impl Into<StudyKey>, wanted: Wanted) -> Result<ExportStream, ClientError> {
        let path = if let Wanted::File(path) = &wanted { Some(path.clone()) } else { None };
        let (name, study_id) = study.into().into_wire();
        let request = wire::ExportRequest {
            study: name.unwrap_or_default(),
            study_id,
            results_only: wanted == Wanted::Tables,
            path,
        };
        let chunks = self.within(LONG_TIMEOUT, self.studies().export(request)).await?;
        Ok(ExportStream { client: self.clone(), chunks })
    }

    /// The token that can only work and watch; `None` if the coordinator asks for no token.
    pub async fn worker_token(&self) -> Result<Token, ClientError> {
        let reply = self.within(CALL_TIMEOUT, self.studies().worker_token(wire::Empty {})).await?;
        Ok(reply.token.parse::<Token>().map_err(|error| Malformed(error.to_string()))?)
    }

    pub(super) fn studies(&self) -> StudiesClient<Transport> {
        StudiesClient::new(self.bulk.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    async fn send_study(
        &self,
        study_json: String,
        options: &SubmitOptions,
        dry_run: bool,
    ) -> Result<Submitted, ClientError> {
        let request =
            wire::SubmitRequest { study_json, dry_run, owner: options.owner.clone(), priority: options.priority };
        Ok(self.within(LONG_TIMEOUT, self.studies().submit(request)).await?.into())
    }
}

fn encode(study: &Study) -> Result<String, ClientError> {
    let study_json = serde_json::to_string(study).map_err(io::Error::from)?;
    if study_json.len() + 16 > MAX_MESSAGE_BYTES {
        return Err(ClientError::Refused(format!(
            "the study's description takes {} MiB, and the limit is {} MiB; divide its datasets among studies",
            study_json.len() >> 20,
            MAX_MESSAGE_BYTES >> 20
        )));
    }
    Ok(study_json)
}
