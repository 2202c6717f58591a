//! Changes that write carried members, and no field.

use std::sync::Arc;

use model::{Carried, Change, Fields, Object, Op};

use crate::{Planner, Result};

impl Planner<'_> {
    /// Gives an object those of these members that it does not hold already.
    pub(crate) async fn carry(&mut self, object: &Arc<Object>, members: &Fields) -> Result<Arc<Object>> {
        let no_fields = Fields::new();
        let carried = Carried::between(object, &object.with_carried(members, &no_fields), &no_fields);
        if carried.is_empty() {
            return Ok(object.clone());
        }
        self.push(Change { carried, ..object.change(Op::Update) }, Some(object.clone())).await
    }
}
