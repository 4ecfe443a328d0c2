// The parts of LLVM that its C API leaves out. `src/shim.rs` declares these functions.

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TypeBasedAliasAnalysis.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/CodeExtractor.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

using namespace llvm;

// Lists go back to Rust one item at a time.
struct Sink {
  void *state;
  void (*push)(void *state, const void *item, int64_t number);
  void operator()(const void *item, int64_t number = 0) const { push(state, item, number); }
};

struct Text {
  const char *bytes;
  size_t length;
};

static Text text(StringRef string) { return {string.data(), string.size()}; }

struct Variable {
  Text name;
  // 0: unknown; 1: number; 2: pointer; 3: reference; 4: array; 5: record.
  uint32_t shape;
  bool is_restrict, is_const;
};

static const DIType *unqualified(const DIType *type, Variable &variable) {
  while (auto *derived = dyn_cast_or_null<DIDerivedType>(type)) {
    auto tag = derived->getTag();
    variable.is_restrict |= tag == dwarf::DW_TAG_restrict_type;
    variable.is_const |= tag == dwarf::DW_TAG_const_type;
    if (tag == dwarf::DW_TAG_pointer_type || tag == dwarf::DW_TAG_reference_type ||
        tag == dwarf::DW_TAG_rvalue_reference_type || tag == dwarf::DW_TAG_ptr_to_member_type)
      break;
    type = derived->getBaseType();
  }
  return type;
}

static const DIVariable *debugVariable(Value *storage) {
  if (auto *global = dyn_cast<GlobalVariable>(storage)) {
    SmallVector<DIGlobalVariableExpression *> all;
    global->getDebugInfo(all);
    return all.empty() ? nullptr : all[0]->getVariable();
  }
  auto declares = findDVRDeclares(storage);
  return declares.empty() ? nullptr : declares[0]->getVariable();
}

// Reports each number in `type` as its offset, with its DWARF encoding and size; 0 if it has none.
static void members(const DIType *type, uint64_t offset, const Sink &sink) {
  Variable ignored{};
  type = unqualified(type, ignored);
  auto *composite = dyn_cast_or_null<DICompositeType>(type);
  if (auto *basic = dyn_cast_or_null<DIBasicType>(type)) {
    sink(reinterpret_cast<void *>(offset), basic->getEncoding() << 8 | basic->getSizeInBits() / 8);
  } else if (composite && composite->getTag() == dwarf::DW_TAG_array_type) {
    auto *element = unqualified(composite->getBaseType(), ignored);
    for (uint64_t bit = 0; element->getSizeInBits() && bit < type->getSizeInBits();
         bit += element->getSizeInBits())
      members(element, offset + bit / 8, sink);
  } else if (composite && composite->getTag() != dwarf::DW_TAG_union_type &&
             composite->getTag() != dwarf::DW_TAG_enumeration_type) {
    for (auto *element : composite->getElements())
      if (auto *member = dyn_cast<DIDerivedType>(element); member && !member->isStaticMember())
        members(member->isBitField() ? nullptr : member->getBaseType(),
                offset + member->getOffsetInBits() / 8, sink);
  } else {
    sink(reinterpret_cast<void *>(offset), 0);
  }
}

extern "C" {

DominatorTree *gw_dominators(Function *function) { return new DominatorTree(*function); }
void gw_dispose_dominators(DominatorTree *tree) { delete tree; }
bool gw_dominates(DominatorTree *tree, BasicBlock *a, BasicBlock *b) { return tree->dominates(a, b); }

// Each loop's blocks, outer loops first. The header comes first, with the loop's depth.
void gw_loops(DominatorTree *tree, Sink sink) {
  LoopInfo info(*tree);
  for (Loop *loop : info.getLoopsInPreorder())
    for (BasicBlock *block : loop->blocks())
      sink(block, block == loop->getHeader() ? loop->getLoopDepth() : 0);
}

bool gw_types_may_alias(Instruction *a, Instruction *b) {
  auto *first = a->getMetadata(LLVMContext::MD_tbaa), *second = b->getMetadata(LLVMContext::MD_tbaa);
  // The answer depends on the tags alone, so the instructions stand in for their addresses.
  TypeBasedAAResult types(false);
  AAMDNodes tagsA, tagsB;
  tagsA.TBAA = first;
  tagsB.TBAA = second;
  TargetLibraryInfoImpl libraryImpl(a->getModule()->getTargetTriple());
  TargetLibraryInfo library(libraryImpl);
  AAResults results(library);
  SimpleAAQueryInfo query(results);
  return types.alias(MemoryLocation::getBeforeOrAfter(a, tagsA),
                     MemoryLocation::getBeforeOrAfter(b, tagsB), query, nullptr) != AliasResult::NoAlias;
}

// Each variable index with its scale in bytes, then null with the constant part.
bool gw_address_terms(Module *module, Value *address, Sink sink) {
  SmallMapVector<Value *, APInt, 4> terms;
  APInt constant(64, 0);
  if (!cast<GEPOperator>(address)->collectOffset(module->getDataLayout(), 64, terms, constant))
    return false;
  for (auto &[index, scale] : terms)
    sink(index, scale.getSExtValue());
  sink(nullptr, constant.getSExtValue());
  return true;
}

void gw_set_apart(Instruction **accesses, uint32_t *groups, size_t count, uint32_t group_count) {
  if (!count)
    return;
  auto &context = accesses[0]->getContext();
  MDBuilder builder(context);
  MDNode *domain = builder.createAnonymousAliasScopeDomain();
  SmallVector<Metadata *> scopes;
  for (uint32_t group = 0; group < group_count; group++)
    scopes.push_back(builder.createAnonymousAliasScope(domain));
  for (size_t at = 0; at < count; at++) {
    auto others = scopes;
    others.erase(others.begin() + groups[at]);
    accesses[at]->setMetadata(LLVMContext::MD_alias_scope, MDNode::get(context, scopes[groups[at]]));
    accesses[at]->setMetadata(LLVMContext::MD_noalias, MDNode::get(context, others));
  }
}

void gw_set_independent(Instruction *back_edge, BasicBlock **blocks, size_t count) {
  auto &context = back_edge->getContext();
  MDNode *group = MDNode::getDistinct(context, {});
  for (auto *block : ArrayRef(blocks, count))
    for (auto &instruction : *block)
      if (instruction.mayReadOrWriteMemory())
        instruction.setMetadata(LLVMContext::MD_access_group, group);
  auto *promise = MDNode::get(context, {MDString::get(context, "llvm.loop.parallel_accesses"), group});
  auto *loop = back_edge->getMetadata(LLVMContext::MD_loop);
  back_edge->setMetadata(LLVMContext::MD_loop, makePostTransformationMetadata(context, loop, {}, {promise}));
}

bool gw_may_read(Instruction *instruction) { return instruction->mayReadFromMemory(); }
bool gw_may_write(Instruction *instruction) { return instruction->mayWriteToMemory(); }
bool gw_can_speculate(Instruction *instruction) { return isSafeToSpeculativelyExecute(instruction); }
bool gw_never_returns(CallBase *call) { return call->doesNotReturn(); }
bool gw_only_touches_arguments(CallBase *call) { return call->onlyAccessesArgMemory(); }
void gw_set_pure(CallBase *call) {
  call->setDoesNotAccessMemory();
  call->setDoesNotThrow();
  call->addFnAttr(Attribute::WillReturn);
}
void gw_set_hidden_effects(Function *function) { function->setOnlyAccessesInaccessibleMemory(); }

void gw_move_before(Instruction *instruction, Instruction *place) {
  instruction->moveBefore(place->getIterator());
}
BasicBlock *gw_split_before(Instruction *instruction) {
  // The variables that are declared right before it go with it.
  auto place = instruction->getIterator();
  place.setHeadBit(true);
  return instruction->getParent()->splitBasicBlock(place);
}
void gw_remove_incoming(PHINode *phi, BasicBlock *block) { phi->removeIncomingValue(block, false); }
void gw_invoke_to_call(InvokeInst *invoke) { changeToCall(invoke); }
void gw_remove_unreachable(Function *function) { removeUnreachableBlocks(*function); }
void gw_delete_body(Function *function) { function->deleteBody(); }
void gw_copy_location(Instruction *to, Instruction *from) { to->setDebugLoc(from->getDebugLoc()); }

void gw_expand_constants(Constant *constant, Function *function) {
  convertUsersOfConstantsToInstructions({constant}, function);
}

bool gw_inline(CallBase *call) {
  InlineFunctionInfo info;
  return InlineFunction(*call, info).isSuccess();
}

Function *gw_clone_function(Function *function) {
  ValueToValueMapTy map;
  return CloneFunction(function, map);
}

// A module that defines `kept` and declares the rest.
Module *gw_clone_module(Module *module, GlobalValue **kept, size_t count) {
  SmallPtrSet<const GlobalValue *, 32> set(kept, kept + count);
  ValueToValueMapTy map;
  return CloneModule(*module, map, [&](const GlobalValue *value) { return set.contains(value); }).release();
}

Function *gw_extract(BasicBlock **blocks, size_t count) {
  CodeExtractor extractor(ArrayRef(blocks, count), nullptr, false, nullptr, nullptr, nullptr, false, true);
  CodeExtractorAnalysisCache cache(*blocks[0]->getParent());
  return extractor.extractCodeRegion(cache);
}

void gw_add_constructor(Module *module, Function *function, int priority, bool at_exit) {
  (at_exit ? appendToGlobalDtors : appendToGlobalCtors)(*module, function, priority, nullptr);
}
void gw_retain(Module *module, GlobalValue *value) { appendToUsed(*module, {value}); }

bool gw_variable(Value *storage, Variable *out) {
  auto *variable = debugVariable(storage);
  if (!variable)
    return false;
  *out = {text(variable->getName()), 0, false, false};
  auto *type = unqualified(variable->getType(), *out);
  switch (type ? type->getTag() : dwarf::DW_TAG_null) {
  case dwarf::DW_TAG_null: break;
  case dwarf::DW_TAG_pointer_type: out->shape = 2; break;
  case dwarf::DW_TAG_reference_type:
  case dwarf::DW_TAG_rvalue_reference_type: out->shape = 3; break;
  case dwarf::DW_TAG_array_type: out->shape = 4; break;
  case dwarf::DW_TAG_structure_type:
  case dwarf::DW_TAG_class_type:
  case dwarf::DW_TAG_union_type: out->shape = 5; break;
  default: out->shape = 1;
  }
  return true;
}

// The numbers in the record that a variable holds, or that its elements or its target hold.
void gw_record_members(Value *storage, Sink sink) {
  auto *variable = debugVariable(storage);
  Variable ignored{};
  auto *type = unqualified(variable ? variable->getType() : nullptr, ignored);
  while (type && (isa<DIDerivedType>(type) || type->getTag() == dwarf::DW_TAG_array_type))
    type = unqualified(isa<DIDerivedType>(type) ? cast<DIDerivedType>(type)->getBaseType()
                                                : cast<DICompositeType>(type)->getBaseType(),
                       ignored);
  members(type, 0, sink);
}

// The instruction before which a local variable is declared.
Instruction *gw_declaration(Value *storage) {
  auto declares = findDVRDeclares(storage);
  return declares.empty() ? nullptr : declares[0]->getMarker()->MarkedInstr;
}

void gw_drop_debug_variables(Function *function) {
  for (auto &block : *function)
    for (auto &instruction : block)
      instruction.dropDbgRecords();
}

void gw_strip_debug_info(Function *function) { stripDebugInfo(*function); }

Text gw_source_name(Function *function) {
  auto *program = function->getSubprogram();
  return text(program ? program->getName() : function->getName());
}

struct Place {
  Text file, function;
  uint32_t line, column;
};

// Where an instruction is, `depth` inlined calls out from its own source.
bool gw_place(Instruction *instruction, uint32_t depth, Place *out) {
  const DILocation *location = instruction->getDebugLoc().get();
  for (; location && depth; --depth)
    location = location->getInlinedAt();
  if (!location)
    return false;
  const DISubprogram *program = location->getScope()->getSubprogram();
  StringRef file = location->getFilename(), folder = location->getDirectory();
  // Clang cuts off the part of a full path that it shares with the working folder. The context
  // keeps the joined text alive.
  const DICompileUnit *unit = program->getUnit();
  if (unit && !folder.empty() && !file.starts_with("/") &&
      unit->getDirectory().starts_with((folder + "/").str()))
    file = MDString::get(instruction->getContext(), (folder + "/" + file).str())->getString();
  *out = {text(file), text(program->getName()), location->getLine(), location->getColumn()};
  return true;
}

// Gives a function made of copied instructions a scope of its own, and keeps their lines.
void gw_adopt_lines(Function *function) {
  DISubprogram *program = nullptr;
  for (auto &block : *function)
    for (auto &instruction : block) {
      instruction.setMetadata(LLVMContext::MD_loop, nullptr);
      const DILocation *location = instruction.getDebugLoc().get();
      if (!location || program)
        continue;
      DIBuilder builder(*function->getParent(), true, location->getScope()->getSubprogram()->getUnit());
      program = builder.createFunction(location->getFile(), function->getName(), "", location->getFile(),
                                       location->getLine(), builder.createSubroutineType({}),
                                       location->getLine(), DINode::FlagZero, DISubprogram::SPFlagDefinition);
      builder.finalizeSubprogram(program);
    }
  if (!program)
    return;
  function->setSubprogram(program);
  auto &context = function->getContext();
  for (auto &block : *function)
    for (auto &instruction : block) {
      const DILocation *old = instruction.getDebugLoc().get();
      DILocalScope *scope = program;
      if (old)
        scope = DILexicalBlockFile::get(context, program, old->getFile(), 0);
      instruction.setDebugLoc(DILocation::get(context, old ? old->getLine() : 0, old ? old->getColumn() : 0, scope));
    }
}
}
