"""Binarizes the edges of a matched tree's forest (Huang 2007).

Matching has already used the source sides, so only the targets are split. A virtual node's key is
its target, both words and tails: under target-side binarization, the prefix that it represents.
Edges that have one in common share it, unless the scheme makes each edge's nodes on the fly.
"""

from __future__ import annotations

import cython

from engine.core import table
from engine.core.lists import IntList
from engine.core.table import Table
from engine.forest.forest import Forest, ForestBuilder
from engine.forest.rules import ScoredRules
from engine.grammar import packing
from engine.transform.planner import Planner
from engine.transform.schemes import Scheme
from engine.transform.side_splitter import SideSplitter


@cython.final
@cython.cclass
class EdgeBinarizer:
    """Splits each rule once, and caches the resulting *plan* from one tree to the next.

    A plan is stored as its length and then, for each group, its rule, its size and its members.
    """

    rules = cython.declare(ScoredRules, visibility="readonly")
    shares_nodes: cython.bint
    planner: Planner
    splitter: SideSplitter
    plans: IntList
    plan_offsets: Table
    virtual_rules: Table
    members: IntList
    # For the current tree.
    builder: ForestBuilder
    virtual_nodes: Table
    next_node_id: cython.int
    node_ids: IntList

    def __init__(self, rules: ScoredRules, scheme: Scheme) -> None:
        self.rules, self.shares_nodes = rules, scheme.shares_nodes
        self.planner, self.splitter = Planner(scheme.strategy), SideSplitter()
        self.plans, self.plan_offsets, self.virtual_rules = IntList(), Table(), Table()
        self.members, self.node_ids = IntList(), IntList()

    def binarize(self, matched: Forest) -> Forest:
        """Return `matched` with its edges binarized. Virtual nodes are numbered after the goal."""
        self.builder, self.virtual_nodes = ForestBuilder(self.rules), Table()
        self.next_node_id = matched.root + 1
        for edge in range(matched.heads.size):
            first_rule, end_rule = (
                matched.edges.first_rules.data[edge],
                matched.edges.end_rules.data[edge],
            )
            first_unsplit = first_rule
            for rule in range(first_rule, end_rule if matched.get_arity(edge) > 2 else first_rule):
                plan = self.get_plan(rule, matched.get_arity(edge))
                if self.plans.data[plan] > 1:
                    self.copy_edge(matched, edge, first_unsplit, rule)
                    self.apply_plan(plan, matched, edge)
                    first_unsplit = rule + 1
            self.copy_edge(matched, edge, first_unsplit, end_rule)
        forest = self.builder.build(matched.root)
        for node in range(forest.root + 1):
            node_id = forest.node_keys.data[node]
            forest.node_keys.data[node] = matched.node_keys.data[min(node_id, matched.root)] + max(
                node_id - matched.root, 0
            )
        forest.input = matched.input
        return forest

    @cython.cfunc
    def copy_edge(
        self, matched: Forest, edge: cython.int, first_rule: cython.int, end_rule: cython.int
    ) -> cython.int:
        """Copy `edge` of `matched` with the rules from `first_rule` to `end_rule`, if any."""
        if first_rule == end_rule:
            return 0
        for child in range(matched.get_arity(edge)):
            self.builder.add_tail(matched.get_tail(edge, child))
        return self.builder.add_edge(matched.heads.data[edge], first_rule, end_rule, 0, -1)

    @cython.cfunc
    def apply_plan(self, plan: cython.int, matched: Forest, edge: cython.int) -> cython.int:
        """Add the edges into which the plan at offset `plan` splits `edge` of `matched`."""
        plans, node_ids = self.plans, self.node_ids
        node_ids.size = 0
        for child in range(matched.get_arity(edge)):
            node_ids.append(matched.get_tail(edge, child))
        offset, end = plan + 1, plan + plans.data[plan]
        while offset < end:
            rule, first = plans.data[offset], offset + 2
            offset = first + plans.data[offset + 1]
            node_id = matched.heads.data[edge] if offset == end else self.next_node_id
            if offset < end and self.shares_nodes:
                key = table.extend_digest(0, rule)
                for member in range(first, offset):
                    key = table.extend_digest(key, node_ids.data[plans.data[member]])
                node_id = self.virtual_nodes.setdefault(key, node_id)
            node_ids.append(node_id)
            if offset == end or node_id == self.next_node_id:
                self.next_node_id += 1 if offset < end else 0
                for member in range(first, offset):
                    self.builder.add_tail(node_ids.data[plans.data[member]])
                self.builder.add_edge(node_id, rule, rule + 1, 0, -1)
        return 0

    @cython.cfunc
    def get_plan(self, rule: cython.int, rank: cython.int) -> cython.int:
        """Return the offset in `plans` of the plan for `rule`. An unsplit rule has no groups."""
        if (plan := self.plan_offsets.get(rule)) >= 0:
            return plan
        rules, planner, splitter, plans = self.rules, self.planner, self.splitter, self.plans
        plan = plans.append(0)
        group_count = planner.plan_groups() if self.load_rule(rule, rank) else 0
        score = rules.scores.data[rule]
        for group in range(group_count if group_count > 1 else 0):
            self.members.size = 0
            for offset in range(planner.starts.data[group], planner.starts.data[group + 1]):
                self.members.append(planner.members.data[offset])
            splitter.join_nodes(self.members, True)
            if group < group_count - 1:
                group_rule = self.get_virtual_rule()
                score -= rules.scores.data[group_rule]
            else:
                group_rule = rules.add_steps(splitter.group_steps, rule)
                rules.scores.data[group_rule] = score
            plans.append(group_rule)
            plans.append(self.members.size)
            first = plans.reserve(self.members.size)
            for member in range(self.members.size):
                plans.data[first + splitter.member_indices.data[member]] = self.members.data[member]
        plans.data[plan] = plans.size - plan
        return self.plan_offsets.put(rule, plan, 0)

    @cython.cfunc
    def load_rule(self, rule: cython.int, rank: cython.int) -> cython.bint:
        """Load `rule` into the planner and the splitter. Return False if gaps prevent a split."""
        first, end = self.rules.step_starts.data[rule], self.rules.step_ends.data[rule]
        self.splitter.start_rule(rank, end - first)
        self.planner.order.size = 0
        for offset in range(first, end):
            step = self.rules.steps.data[offset]
            if step < 0 and ~step & packing.SEGMENT_MASK:
                return False
            self.splitter.add_step(step if step >= 0 else step >> packing.SEGMENT_BITS)
            if step < 0:
                self.planner.order.append(~step >> packing.SEGMENT_BITS)
        return True

    @cython.cfunc
    def get_virtual_rule(self) -> cython.int:
        """Return the virtual rule whose target is the splitter's last group, adding it if new."""
        digest = table.extend_digest(0, self.splitter.group_steps.size)
        for offset in range(self.splitter.group_steps.size):
            digest = table.extend_digest(digest, self.splitter.group_steps.data[offset])
        if (group_rule := self.virtual_rules.get(digest)) >= 0:
            return group_rule
        return self.virtual_rules.put(
            digest, self.rules.add_steps(self.splitter.group_steps, self.rules.virtual_rule), 0
        )
