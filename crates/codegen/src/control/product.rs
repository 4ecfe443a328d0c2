//! Asks the runtime for the sums of a matrix product.

use super::Host;
use super::evaluate::Evaluator;
use crate::emit::Copier;
use crate::schedule::{Band, Factor, Product};
use crate::segment::{Segment, shared_fields};
use gangway_abi::entry;
use gangway_llvm::{Opcode, Type, Value};
use gangway_middle::analysis::{Meaning, Polynomial};
use gangway_middle::records;

/// The values that the host must know exactly to describe a product.
pub fn needed_values(
    analysis: &gangway_middle::analysis::Analysis,
    band: &Band,
    product: &Product,
) -> Vec<Value> {
    let matrices = product.factors.iter().chain(&product.result);
    let parts = matrices.flat_map(|matrix| matrix.strides.iter().chain([&matrix.offset]));
    let meanings =
        parts.flat_map(Polynomial::symbols).map(|symbol| analysis.symbols.meaning(symbol));
    let values = meanings.filter_map(|meaning| {
        if let Meaning::Value { value, .. } = meaning { Some(value) } else { None }
    });
    let trips =
        band.loops.iter().chain([&product.index]).map(|index| analysis.tree.counted(*index).trip);
    values.chain(trips).flat_map(|value| shared_fields(analysis, value)).collect()
}

impl Host<'_> {
    /// The sums' device address, which is null if the nest's own kernel should compute them. Then
    /// whether they are already where the nest stores them.
    pub(super) fn product(
        &self,
        copier: &Copier,
        segment: &Segment,
        band: &Band,
        product: &Product,
    ) -> Option<[Value; 2]> {
        let (b, analysis) = (copier.b, copier.analysis);
        let evaluator = Evaluator { b, analysis, find: &|meaning| self.find(copier, meaning) };
        let bytes = Value::i64(product.ty.size() as i64);
        let site = records::site(b.module, &segment.location, &analysis.info.function);
        let mut fields = vec![b.module.define_global("gangway.site", site).read_only()];
        for index in [band.loops[band.order[1]], band.loops[band.order[0]], product.index] {
            fields.push(copier.find(analysis.tree.counted(index).trip)?);
        }
        fields.push(bytes);
        for factor in &product.factors {
            fields.push(b.offset(copier.find(factor.base)?, evaluator.value(&factor.offset)?));
            for stride in &factor.strides {
                fields.push(b.binary(Opcode::LLVMSDiv, evaluator.value(stride)?, bytes));
            }
        }
        let in_place = |result: &Factor| {
            let [down, along] = result.strides.each_ref().map(|it| evaluator.value(it));
            let is_dense = b.and(b.equal(along?, bytes), b.equal(down?, b.mul(fields[2], bytes)));
            let start = b.offset(copier.find(result.base)?, evaluator.value(&result.offset)?);
            Some(b.select(is_dense, start, Value::null()))
        };
        let is_all = segment.outputs.is_empty() && segment.block.is_none();
        let result = product.result.as_ref().filter(|_| is_all).and_then(in_place);
        let result = result.unwrap_or(Value::null());
        fields.push(result);
        assert_eq!(8 * fields.len(), size_of::<gangway_abi::Product>());
        let record = b.local(Type::i64().array(fields.len() as u64));
        fields
            .iter()
            .enumerate()
            .for_each(|(at, field)| _ = b.store(*field, b.field(record, 8 * at)));
        let sums = b.call_named(entry::PRODUCT, Type::pointer(), &[self.construct, record]);
        Some([sums, b.is_nonzero(result)])
    }
}
