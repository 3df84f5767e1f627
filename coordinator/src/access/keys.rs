//! The secrets that a coordinator accepts, and what each allows.
//!
//! The admin and each member have a token. Their lesser secrets are hashes that lead back to it, so every coordinator
//! on a database agrees on them without storing them, and they all end when the token does.

use coppice_proto::Token;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::SetupError;

/// Each may do all that the ones before it may.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Stranger,
    Watcher,
    Worker,
    Member,
    Admin,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Person {
    Admin,
    Member(String),
}

impl Person {
    pub fn may_steer(&self, owner: Option<&str>) -> bool {
        match self {
            Self::Admin => true,
            Self::Member(name) => owner == Some(name),
        }
    }
}

/// What one secret allows.
#[derive(Clone)]
pub struct Pass {
    pub role: Role,
    /// Whose it is; `None` for one that workers hold, and for a sign-in with such a one.
    pub person: Option<Person>,
    /// Whether it is good for the page's buttons.
    pub steers: bool,
    /// What a browser is given for showing it.
    pub sign_in: SignIn,
    /// What its holder may hand to workers.
    pub worker_token: Option<Token>,
}

#[derive(Clone, Default)]
pub struct SignIn {
    /// A cookie goes to every port of its host, so this is good for watching only.
    pub cookie: String,
    /// For the page's buttons. The page keeps it in its own storage, which no other port or site can read.
    pub steering_key: Option<String>,
}

impl Pass {
    pub fn stranger() -> Self {
        Self { role: Role::Stranger, person: None, steers: false, sign_in: SignIn::default(), worker_token: None }
    }
}

/// 256 random bits.
pub fn random_token() -> Result<Token, SetupError> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(SetupError::Random)?;
    Ok(as_token(&hex::encode(bytes)))
}

fn as_token(hexadecimal: &str) -> Token {
    hexadecimal.parse().expect("hexadecimal digits make a valid token")
}

pub fn hash(secret: &str) -> String {
    hex::encode(Sha256::digest(secret.trim()))
}

fn derive(purpose: &str, from: &str) -> String {
    hash(&format!("coppice {purpose} token {from}"))
}

pub fn worker_token(root: &str) -> Token {
    as_token(&derive("worker", root))
}

pub fn steering_key(root: &str) -> String {
    derive("steering", root)
}

/// Passes, each under the [`hash`] of its secret.
#[derive(Default)]
pub struct Keyring(Vec<(String, Pass)>);

impl Keyring {
    pub fn add_admin(&mut self, token: &Token) {
        self.add(Person::Admin, Role::Admin, hash(token.secret()), token.secret());
    }

    /// The admin's token goes into the lesser secrets, so that the stored hash alone does not give them.
    pub fn add_member(&mut self, name: String, token_hash: String, admin: &Token) {
        let root = derive("member", &format!("{token_hash} {}", admin.secret()));
        self.add(Person::Member(name), Role::Member, token_hash, &root);
    }

    fn add(&mut self, person: Person, role: Role, token_hash: String, root: &str) {
        let (worker, session, steering) = (worker_token(root), derive("session", root), steering_key(root));
        let watcher = derive("watcher", worker.secret());
        let watching = |cookie: &String, person| Pass {
            role: Role::Watcher,
            person,
            sign_in: SignIn { cookie: cookie.clone(), steering_key: None },
            ..Pass::stranger()
        };
        let (anonymous, signed_in) = (watching(&watcher, None), watching(&session, Some(person)));
        let sign_in = SignIn { cookie: session.clone(), steering_key: Some(steering.clone()) };
        let steerer = Pass { steers: true, sign_in, ..signed_in.clone() };
        let whole = Pass { role, worker_token: Some(worker.clone()), ..steerer.clone() };
        self.0.extend([
            (token_hash, whole),
            (hash(worker.secret()), Pass { role: Role::Worker, ..anonymous.clone() }),
            (hash(&watcher), anonymous),
            (hash(&steering), steerer),
            (hash(&session), signed_in),
        ]);
    }

    /// Comparing hashes hides the secret's length too.
    pub fn find(&self, secret: &str) -> Option<Pass> {
        let shown = hash(secret);
        self.0.iter().find(|(known, _)| known.as_bytes().ct_eq(shown.as_bytes()).into()).map(|(_, pass)| pass.clone())
    }
}
