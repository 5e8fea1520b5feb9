#pragma once

#include <utility>

namespace srt {

// A place in a circular list, or the head of one. It leaves the list when destroyed.
class ListNode {
 public:
  ListNode() = default;
  ListNode(const ListNode&) = delete;
  ListNode& operator=(const ListNode&) = delete;
  ~ListNode() { unlink(); }

  [[nodiscard]] bool alone() const { return next_ == this; }

  void push_back(ListNode& node) {
    node.previous_ = previous_;
    node.next_ = this;
    previous_->next_ = &node;
    previous_ = &node;
  }

  // Takes `node` out of any list that it is in.
  void push_front(ListNode& node) {
    node.unlink();
    next_->push_back(node);
  }

  // `visit` may take out the node that it is given, and no other.
  template <class T>
  void for_each(const auto& visit) {
    for (ListNode* node = next_; node != this;) visit(*static_cast<T*>(std::exchange(node, node->next_)));
  }

  template <class T>
  [[nodiscard]] T* pop_front() {
    if (alone()) return nullptr;
    ListNode* first = next_;
    first->unlink();
    return static_cast<T*>(first);
  }

 private:
  void unlink() {
    previous_->next_ = next_;
    next_->previous_ = previous_;
    previous_ = next_ = this;
  }

  ListNode* previous_ = this;
  ListNode* next_ = this;
};

}  // namespace srt
