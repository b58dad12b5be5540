//! A function inside Clang, as the plugin prints it.

use bytes::Bytes;

use super::super::launch;
use super::super::llvm::limits::check_form;
use super::script;
use crate::mir;
use crate::model::Function;
use crate::source::{Error, Fault, Result, lossy};
use crate::syntax::parser::{line, next_line};
use crate::target::Target;

pub(super) struct Live {
    pub function: Function,
    point: String,
}

impl Live {
    pub(super) fn read(message: Vec<u8>, target: Option<&'static Target>) -> Result<Self> {
        let message = Bytes::from(message);
        let document = next_line(&message);
        let name = mir::split::name_of(document).unwrap_or_default();
        let function = mir::read(message.slice_ref(document), &name, target).map_err(|fault| {
            let line = line(&document[fault.offset as usize..]);
            Error::new(format!("cannot read what Clang printed for `{name}`: {}", fault.message))
                .note(format!("at `{}`", lossy(line)))
        })?;
        Ok(Self { function, point: lossy(line(&message)).into_owned() })
    }
}

impl launch::Live for Live {
    fn function(&self) -> &Function {
        &self.function
    }

    fn point(&self) -> &str {
        &self.point
    }

    fn section(&self, code: &Function) -> Vec<u8> {
        code.text().to_vec()
    }

    fn script(&self, wanted: &Function, is_foreign: bool) -> Result<Vec<u8>, Fault> {
        check_form(wanted, &self.point)?;
        script::write(&self.function, wanted, is_foreign)
    }
}
