"""The Gymnasium envs: ``SingleEnv`` in ``single``, and ``VectorEnv`` in ``vector``.

Both wrap a *world* from ``gym_bandits.worlds``, which has the rewards and the true means.
``gym_bandits.registry`` says which world each id stands for.
"""
