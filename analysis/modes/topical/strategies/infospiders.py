"""InfoSpiders: evolving agents that learn keyword weights, and gain energy from relevant pages."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from analysis.modes.topical.corpus import Terms
from analysis.modes.topical.fetched_page import TokenizedPage
from analysis.modes.topical.strategies.interface import StrategyContext
from analysis.modes.topical.strategies.queue import ScoreQueue

INITIAL_AGENT_COUNT, MAX_AGENTS = 10, 32
INITIAL_KEYWORD_COUNT, MAX_KEYWORDS = 20, 40  # of an agent
WINDOW = 20  # words on each side of a link
PAGE_SHARE = 0.5  # of a link's score; the rest is the agent's estimate
INVERSE_TEMPERATURE = 100  # of the softmax over link scores
LEARNING_RATE, DISCOUNT, MUTATION = 0.5, 0.5, 0.2
# Energy is counted in pages of average relevance, and each page costs one.
INITIAL_ENERGY, REPRODUCTION_ENERGY = 2.0, 4.0

type Inputs = NDArray[np.float32]


@dataclass
class Agent:
    keywords: Terms
    weights: Inputs
    queue: ScoreQueue
    energy: float = INITIAL_ENERGY
    inputs: dict[int, Inputs] = field(default_factory=dict)  # of its links that are near a keyword

    def estimate_relevance(self, inputs: Inputs) -> Inputs:
        return np.asarray(np.tanh(inputs @ self.weights[: inputs.shape[-1]]))


class InfoSpiders:
    def __init__(self, context: StrategyContext) -> None:
        self._context = context
        self._random = np.random.default_rng(context.options.random_seed)
        self._agents: list[Agent] = []
        self._agents_by_page: dict[int, Agent] = {}
        self._unassigned_links = ScoreQueue(context.frontier)
        self._total_similarity = 0.0
        self._page_count = 0

    def process_page(self, page: TokenizedPage) -> None:
        similarity = self._context.topic.compute_similarity(page.bag)
        self._total_similarity += similarity
        self._page_count += 1
        agent = self._agents_by_page.pop(page.page_id, None)
        if agent is None:  # a seed
            if len(self._agents) < INITIAL_AGENT_COUNT:
                self._agents.append(self._create_agent())
            agent = self._agents[(self._page_count - 1) % INITIAL_AGENT_COUNT]
            self._score_links(agent, page, similarity)
            return
        best_estimate = self._score_links(agent, page, similarity)
        if (inputs := agent.inputs.pop(page.page_id, None)) is not None:  # Q-learning
            error = similarity + DISCOUNT * best_estimate - agent.estimate_relevance(inputs)
            agent.weights[: len(inputs)] += LEARNING_RATE * error * inputs / (1 + inputs @ inputs)
        agent.energy += similarity * self._page_count / (self._total_similarity or 1)
        if agent.energy >= REPRODUCTION_ENERGY and len(self._agents) < MAX_AGENTS:
            self._agents.append(self._spawn_offspring(agent, page))

    def select_pages(self, max_count: int) -> list[int]:
        self._agents_by_page = {}
        for agent in sorted(self._agents, key=lambda agent: -agent.energy)[:max_count]:
            if agent.energy > 0 and (page_ids := agent.queue.pop_pages(1)):
                agent.energy -= 1
                self._agents_by_page[page_ids[0]] = agent
            else:
                self._unassigned_links.push_pages(agent.queue.drain_pages())
                self._agents = [other for other in self._agents if other is not agent]
        if not self._agents_by_page and self._agents:
            return self.select_pages(max_count)
        if not self._agents_by_page:  # no agent is left, so restart from the best unassigned links
            page_ids = self._unassigned_links.pop_pages(min(max_count, INITIAL_AGENT_COUNT))
            self._agents_by_page = {page_id: self._create_agent() for page_id in page_ids}
            self._agents = list(self._agents_by_page.values())
        return list(self._agents_by_page)

    def _create_agent(self) -> Agent:
        topic = self._context.topic
        top_indexes = np.argsort(-topic.compute_weights(topic.bag.terms), kind="stable")
        terms = dict.fromkeys([*topic.keywords.tolist(), *topic.bag.terms[top_indexes].tolist()])
        keywords = np.array([term for term in terms if term][:INITIAL_KEYWORD_COUNT], np.int32)
        weights = self._random.uniform(0, 0.2, MAX_KEYWORDS).astype(np.float32)
        return Agent(keywords, weights, ScoreQueue(self._context.frontier))

    def _score_links(self, agent: Agent, page: TokenizedPage, similarity: float) -> float:
        """Enqueue the links of `page` for `agent`, and return its highest relevance estimate."""
        inputs = _compute_proximity(page, agent.keywords)
        estimates = agent.estimate_relevance(inputs)
        scores = PAGE_SHARE * similarity + (1 - PAGE_SHARE) * estimates
        # Taking the highest score with Gumbel noise added is a draw by softmax.
        noisy_scores = scores + self._random.gumbel(size=len(scores)) / INVERSE_TEMPERATURE
        agent.queue.push_pages(zip(page.targets.tolist(), noisy_scores.tolist(), strict=True))
        is_near_keyword = inputs.any(axis=1)
        agent.inputs.update(
            zip(page.targets[is_near_keyword].tolist(), inputs[is_near_keyword], strict=True)
        )
        return float(estimates.max(initial=0))

    def _spawn_offspring(self, parent: Agent, page: TokenizedPage) -> Agent:
        """Return a child of `parent` whose keywords add the top TF-IDF term of `page`."""
        parent.energy /= 2
        is_new = ~np.isin(page.bag.terms, parent.keywords)
        term_weights = self._context.corpus.compute_unit_weights(page.bag) * is_new
        keywords = np.append(parent.keywords, page.bag.terms[term_weights.argmax()])[:MAX_KEYWORDS]
        noise = self._random.normal(1, MUTATION, MAX_KEYWORDS).astype(np.float32)
        queue = ScoreQueue(self._context.frontier)
        child = Agent(keywords, parent.weights * noise, queue, parent.energy)
        links = sorted(parent.queue.drain_pages(), key=lambda entry: -entry[1])
        parent.queue.push_pages(links[::2])
        child.queue.push_pages(links[1::2])
        child.inputs = {
            page_id: parent.inputs.pop(page_id)
            for page_id, _ in links[1::2]
            if page_id in parent.inputs
        }
        return child


def _compute_proximity(page: TokenizedPage, keywords: Terms) -> Inputs:
    """Return, by link and keyword, the sum of 1 / (1 + word distance) over its occurrences."""
    inputs = np.zeros((len(page.targets), len(keywords)), np.float32)
    context_starts, context_ends = page.get_context_spans(WINDOW)
    for column, keyword in enumerate(keywords):
        if len(occurrences := np.flatnonzero(page.terms == keyword)):
            first = np.searchsorted(occurrences, context_starts)
            last = np.searchsorted(occurrences, context_ends)
            for offset in range(int((last - first).max(initial=0))):
                positions = occurrences[np.minimum(first + offset, len(occurrences) - 1)]
                distance = np.maximum(page.starts - positions, positions + 1 - page.ends).clip(0)
                inputs[:, column] += (first + offset < last) / (1 + distance)
    return inputs
