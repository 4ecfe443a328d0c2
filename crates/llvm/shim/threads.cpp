// What turning a block's threads into loops needs of LLVM. `src/threads.rs` declares these functions.

#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

extern "C" {

// Null where the paths from a block meet only at the function's end.
void gw_post_dominators(BasicBlock **blocks, size_t count, BasicBlock **out) {
  PostDominatorTree tree(*blocks[0]->getParent());
  for (size_t at = 0; at < count; at++) {
    auto *node = tree.getNode(blocks[at]);
    out[at] = node && node->getIDom() ? node->getIDom()->getBlock() : nullptr;
  }
}

char *gw_demangled(const char *name) { return strdup(demangle(name).c_str()); }

const Value *gw_underlying_object(Value *pointer) { return getUnderlyingObject(pointer, 0); }

void gw_set_parallel(Instruction *back_edge, Instruction **accesses, size_t count) {
  auto &context = back_edge->getContext();
  MDNode *group = MDNode::getDistinct(context, {});
  for (Instruction *access : ArrayRef(accesses, count))
    access->setMetadata(LLVMContext::MD_access_group, group);
  auto property = [&](StringRef name, Metadata *value) {
    return MDNode::get(context, {MDString::get(context, name), value});
  };
  auto *one = ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(context), 1));
  MDNode *loop = MDNode::getDistinct(
      context, {nullptr, property("llvm.loop.parallel_accesses", group), property("llvm.loop.interleave.count", one),
                MDNode::get(context, MDString::get(context, "llvm.loop.unroll.runtime.disable"))});
  loop->replaceOperandWith(0, loop);
  back_edge->setMetadata(LLVMContext::MD_loop, loop);
}
}
