// Keeps the user's variables visible in kernels. `src/debugger.rs` declares these functions.

#include <llvm/ADT/MapVector.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

using namespace llvm;

// A variable of the host's, and what its record refers to.
struct Found {
  DIVariable *variable = nullptr;
  Value *storage = nullptr;
};

static SmallVector<DbgVariableRecord *> recordsOf(Function *function) {
  SmallVector<DbgVariableRecord *> all;
  for (auto &instruction : instructions(function))
    for (DbgVariableRecord &record : filterDbgVars(instruction.getDbgRecordRange()))
      all.push_back(&record);
  return all;
}

// The variable that a name means at a call.
static Found lookUp(Instruction *call, StringRef name) {
  auto records = recordsOf(call->getFunction());
  DIScope *scope = call->getDebugLoc() ? call->getDebugLoc()->getScope() : call->getFunction()->getSubprogram();
  for (; scope; scope = scope->getScope())
    for (auto *record : records)
      if (record->getVariable()->getName() == name && record->getVariable()->getScope() == scope)
        return {record->getVariable(), record->getVariableLocationOp(0)};
  for (auto &global : call->getModule()->globals()) {
    SmallVector<DIGlobalVariableExpression *> all;
    global.getDebugInfo(all);
    for (auto *described : all)
      if (described->getVariable()->getName() == name)
        return {described->getVariable(), &global};
  }
  return {};
}

static DILocalVariable *newVariable(DILocalScope *scope, StringRef name, DIType *type) {
  auto flags = name.starts_with("__") ? DINode::FlagArtificial : DINode::FlagZero;
  return DILocalVariable::getDistinct(scope->getContext(), scope, name, scope->getFile(), 0, type, 0, flags, 0, nullptr);
}

static DIExpression *loads(LLVMContext &context, unsigned count) {
  return DIExpression::get(context, SmallVector<uint64_t>(count, dwarf::DW_OP_deref));
}

static void declare(Value *storage, DILocalVariable *variable, unsigned indirection, const DILocation *place,
                    Instruction *before) {
  auto *record = DbgVariableRecord::createDVRDeclare(storage, variable, loads(storage->getContext(), indirection), place);
  before->getParent()->insertDbgRecordBefore(record, before->getIterator());
}

static const DILocation *placeIn(DISubprogram *program) {
  return DILocation::get(program->getContext(), program->getLine(), 0, program);
}

// Has the host copy some bytes to a new global before a call.
static Value *pass(Instruction *call, Value *source, uint64_t bytes) {
  auto *type = ArrayType::get(Type::getInt64Ty(call->getContext()), (bytes + 7) / 8);
  auto *copy = new GlobalVariable(*call->getModule(), type, false, GlobalValue::InternalLinkage,
                                  Constant::getNullValue(type), "gangway.shape");
  // An optional argument may be absent.
  IRBuilder<> b(call);
  b.CreateMemCpy(copy, Align(8), b.CreateSelect(b.CreateIsNull(source), copy, source), Align(1), bytes, true);
  return copy;
}

static bool isUsable(Value *storage) {
  return isa_and_nonnull<Argument, GlobalVariable>(storage) ||
         (isa_and_nonnull<AllocaInst>(storage) && cast<AllocaInst>(storage)->isStaticAlloca());
}

// An array's bounds of run-time size are variables of the host's frame. This gives the kernel copies.
static DIType *withOwnBounds(DIType *type, Instruction *call, Instruction *start) {
  auto *array = dyn_cast_or_null<DICompositeType>(type);
  if (!array || array->getTag() != dwarf::DW_TAG_array_type || array->getRawDataLocation())
    return type;
  auto *program = start->getFunction()->getSubprogram();
  auto records = recordsOf(call->getFunction());
  auto own = [&](Metadata *bound) -> Metadata * {
    auto *variable = dyn_cast_or_null<DILocalVariable>(bound);
    if (!variable)
      return bound;
    for (auto *record : records)
      if (record->getVariable() == variable && record->isDbgDeclare() && isUsable(record->getAddress())) {
        auto *copy = newVariable(program, "__bound", variable->getType());
        IRBuilder<> b(start);
        auto *slot = b.CreateAlloca(b.getInt64Ty());
        auto *passed = pass(call, record->getAddress(), variable->getSizeInBits().value_or(64) / 8);
        b.CreateStore(b.CreateLoad(b.getInt64Ty(), passed), slot);
        declare(slot, copy, 0, placeIn(program), start);
        return copy;
      }
    return nullptr;
  };
  SmallVector<Metadata *> ranges;
  for (auto *element : array->getElements()) {
    auto *range = dyn_cast_or_null<DISubrange>(element);
    if (!range)
      return type;
    ranges.push_back(DISubrange::get(type->getContext(), own(range->getRawCountNode()), own(range->getRawLowerBound()),
                                     own(range->getRawUpperBound()), own(range->getRawStride())));
  }
  DIBuilder builder(*call->getModule());
  return builder.createArrayType(array->getSizeInBits(), 0, array->getBaseType(), builder.getOrCreateArray(ranges));
}

// How often a record's operand must be loaded from to give the variable's value, if that is all it takes.
static std::optional<unsigned> indirectionOf(DbgVariableRecord *record) {
  unsigned count = record->isDbgDeclare();
  for (auto operation : record->getExpression()->expr_ops()) {
    if (operation.getOp() != dwarf::DW_OP_deref && operation.getOp() != dwarf::DW_OP_LLVM_fragment)
      return std::nullopt;
    count += operation.getOp() == dwarf::DW_OP_deref;
  }
  bool is_partly_in_memory = count && record->getExpression()->isFragment();
  return record->isKillLocation() || record->hasArgList() || is_partly_in_memory ? std::nullopt : std::optional(count);
}

// Gives a variable a pointer in the frame, which each of its records then sets as it is passed.
static void keep(ArrayRef<DbgVariableRecord *> records, Instruction *call, Instruction *start) {
  DILocalVariable *variable = records[0]->getVariable();
  auto *function = start->getFunction();
  auto *array = dyn_cast_or_null<DICompositeType>(variable->getType());
  bool is_array = array && array->getTag() == dwarf::DW_TAG_array_type;
  bool is_hosts = call && variable->getLine() == 0 && !records[0]->getDebugLoc().getInlinedAt();
  IRBuilder<> entry(start);
  Value *pointer = entry.CreateAlloca(entry.getPtrTy()), *target = pointer, *buffer = nullptr;
  entry.CreateStore(Constant::getNullValue(entry.getPtrTy()), pointer);
  if (is_hosts && is_array && array->getRawDataLocation()) {
    // The records are of the elements, whose address is the first word of a descriptor.
    Value *descriptor = lookUp(call, variable->getName()).storage;
    if (!isUsable(descriptor))
      return;
    uint64_t bytes = 24 * (1 + array->getElements().size());
    target = entry.CreateAlloca(ArrayType::get(entry.getInt64Ty(), bytes / 8));
    entry.CreateMemCpy(target, Align(8), pass(call, descriptor, bytes), Align(8), bytes);
    entry.CreateStore(target, pointer);
  } else if (is_hosts && is_array) {
    variable = newVariable(variable->getScope(), variable->getName(), withOwnBounds(array, call, start));
  }
  declare(pointer, variable, 1, records[0]->getDebugLoc().get(), start);
  auto set = [&](DbgVariableRecord *record, Instruction *before) {
    IRBuilder<> b(before);
    b.SetCurrentDebugLocation(DebugLoc());
    Value *value = record->getVariableLocationOp(0);
    unsigned indirection = *indirectionOf(record);
    for (; indirection > 1; indirection--)
      value = b.CreateLoad(b.getPtrTy(), value);
    auto fragment = record->getExpression()->getFragmentInfo();
    if (!indirection && !(is_array && !fragment && value->getType()->isPointerTy())) {
      uint64_t offset = fragment ? fragment->OffsetInBits / 8 : 0, bytes = variable->getSizeInBits().value_or(128) / 8;
      if (offset + function->getDataLayout().getTypeStoreSize(value->getType()) > bytes + 16)
        return;
      if (!buffer)
        buffer = IRBuilder<>(cast<Instruction>(pointer)).CreateAlloca(ArrayType::get(b.getInt128Ty(), bytes / 16 + 2));
      if (value->getType()->isIntegerTy(1))
        value = b.CreateZExt(value, b.getInt32Ty());
      b.CreateAlignedStore(value, b.CreateConstGEP1_64(b.getInt8Ty(), buffer, offset), Align(1));
      value = buffer;
    }
    b.CreateStore(value, target);
  };
  // What a kernel gets from the host is known before its first use.
  auto *early = find_if(records, [&](DbgVariableRecord *record) {
    auto *value = dyn_cast<Instruction>(record->getVariableLocationOp(0));
    return value ? value->getParent() == start->getParent() : isa<Argument>(record->getVariableLocationOp(0));
  });
  for (auto *record : records) {
    Instruction *before = record->getMarker()->MarkedInstr;
    set(record, before);
    if (is_hosts && record == records[0] && early != records.end() && isa<GlobalValue>(record->getVariableLocationOp(0)))
      set(*early, before);
  }
}

// Flang's loops count in a header that tests what is left.
static bool isIndex(Value *value) {
  auto *phi = dyn_cast<PHINode>(value);
  return phi && phi->getType()->isIntegerTy() && phi->getParent()->getTerminator()->getNumSuccessors() == 2;
}

extern "C" {

// Flang describes a bound by a value, which a pass may delete. This puts each in memory.
void gw_keep_bounds(Function *function) {
  for (auto *record : recordsOf(function)) {
    Instruction *before = record->getMarker()->MarkedInstr;
    if (!record->isDbgValue() || !record->getVariable()->isArtificial() || indirectionOf(record) != 0u || isa<PHINode>(before))
      continue;
    Value *value = record->getVariableLocationOp(0);
    auto *slot = IRBuilder<>(&function->getEntryBlock().front()).CreateAlloca(value->getType());
    IRBuilder<>(before).CreateStore(value, slot);
    declare(slot, record->getVariable(), 0, record->getDebugLoc().get(), before);
    record->eraseFromParent();
  }
}

// Lowering keeps the variable of a Fortran loop in a register. This notes each of its values.
void gw_note_indices(Function *function) {
  for (auto &instruction : instructions(function))
    if (auto *store = dyn_cast<StoreInst>(&instruction); store && isIndex(store->getValueOperand()))
      for (auto *declared : findDVRDeclares(store->getPointerOperand())) {
        auto *record = DbgVariableRecord::createDbgVariableRecord(store->getValueOperand(), declared->getVariable(),
                                                                  declared->getExpression(), declared->getDebugLoc().get());
        BasicBlock *header = cast<PHINode>(store->getValueOperand())->getParent();
        header->insertDbgRecordBefore(record, header->getTerminator()->getIterator());
      }
}

// The host has such a variable in memory.
void gw_drop_index_notes(Function *function) {
  auto records = recordsOf(function);
  SmallPtrSet<DILocalVariable *, 16> declared;
  for (auto *record : records)
    if (record->isDbgDeclare())
      declared.insert(record->getVariable());
  for (auto *record : records)
    if (record->isDbgValue() && declared.contains(record->getVariable()))
      record->eraseFromParent();
}

// A variable of `body` that is like the one of this name at `call`, or null. It has no line.
DILocalVariable *gw_borrow_variable(Function *body, Instruction *call, const char *name) {
  DIVariable *found = lookUp(call, name).variable;
  return found && body->getSubprogram() ? newVariable(body->getSubprogram(), name, found->getType()) : nullptr;
}

void gw_describe(DILocalVariable *variable, Value *value, uint32_t indirection, Instruction *before) {
  auto *place = placeIn(variable->getScope()->getSubprogram());
  if (isa<AllocaInst>(value) && indirection == 1)
    return declare(value, variable, 0, place, before);
  auto *record = DbgVariableRecord::createDbgVariableRecord(value, variable, loads(value->getContext(), indirection), place);
  before->getParent()->insertDbgRecordBefore(record, before->getIterator());
}

// A phi that is added after a block's others takes the records that stood there, which it may not have.
void gw_settle_records(Function *function) {
  for (auto *record : recordsOf(function))
    if (BasicBlock *block = record->getParent(); isa<PHINode>(record->getMarker()->MarkedInstr)) {
      record->removeFromParent();
      block->insertDbgRecordBefore(record, block->getFirstNonPHIIt());
    }
}

// Forgets the variables that a function's parameters hold.
void gw_forget_parameters(Function *function) {
  for (auto *record : recordsOf(function))
    if (record->isKillLocation() || isa<Argument>(record->getVariableLocationOp(0)))
      record->eraseFromParent();
}

// Moves the blocks and the debug information of `source`, which must not use its parameters.
void gw_take_body(Function *function, Function *source, const char *name) {
  function->splice(function->end(), source);
  if (auto *program = source->getSubprogram()) {
    source->setSubprogram(nullptr);
    program->replaceOperandWith(2, MDString::get(function->getContext(), name));
    program->replaceLinkageName(nullptr);
    function->setSubprogram(program);
  }
}

// `call` is the host's call of the region, or null.
void gw_keep_variables(Function *function, Instruction *call) {
  MapVector<std::pair<DILocalVariable *, const DILocation *>, SmallVector<DbgVariableRecord *>> variables;
  auto records = recordsOf(function);
  for (auto *record : records)
    if (indirectionOf(record))
      variables[{record->getVariable(), record->getDebugLoc().getInlinedAt()}].push_back(record);
  Instruction *start = function->getEntryBlock().getTerminator();
  for (auto &[_, own] : variables)
    keep(own, call, start);
  for (auto *record : records)
    if (variables.contains({record->getVariable(), record->getDebugLoc().getInlinedAt()}))
      record->eraseFromParent();
}
}
