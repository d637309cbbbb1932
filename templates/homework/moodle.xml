<?xml version="1.0" encoding="UTF-8"?>
<quiz>
{% for topic, entries in bank.items() %}
<question type="category">
  <category><text>convlens/{{ topics[topic].title | replace("/", "//") }}</text></category>
</question>
{% for entry in entries %}
{% set several = entry.blanks | length > 1 %}
<question type="{{ 'cloze' if several else 'numerical' }}">
  <name><text>{{ entry.name }}</text></name>
  <questiontext format="html"><text>{{ entry.html("question", fields=cloze(entry.blanks) if several else ()) }}</text></questiontext>
  <generalfeedback format="html"><text>{{ entry.html("working") }}</text></generalfeedback>
  {% if not several %}
  <defaultgrade>1</defaultgrade>
  {% for answer in entry.blanks[0].answers %}
  <answer fraction="{{ 100 if answer.right else 0 }}">
    <text>{{ plain(answer.value) }}</text>
    <tolerance>{{ plain(answer.tolerance) }}</tolerance>
    <feedback format="html"><text>{{ answer.feedback | escape | forceescape }}</text></feedback>
  </answer>
  {% endfor %}
  {% endif %}
  <hint format="html"><text>{{ topics[topic].hint | escape | forceescape }}</text></hint>
</question>
{% endfor %}
{% endfor %}
</quiz>
